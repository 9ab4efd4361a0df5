"""Building ESPHome's voice assistant as a program for this computer.

Two components that it needs are for the ESP32 only, so the installed ones are copied and patched.
"""

import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
PATCHES = {
    r"#ifdef USE_ESP32": "#if 1",
    r"#include <freertos/.*>": '#include "esphome/components/ring_buffer/free_rtos.h"',
    r'#include "esp_err.h"': "",
    r"(speaker_->play\(.*), ticks_to_wait\)": r"\1)",
    r'DEPENDENCIES = \["esp32"\]': "",
    r"cv.only_on_esp32,": "",
    r"async def to_code": "async def _to_code_for_esp32",
}


def build(esphome, folder, isolated):
    """Return the program. Only what has changed since the last build in `folder` is compiled."""
    installed = next(esphome.parents[1].glob("lib/*/site-packages/esphome/components"))
    components = folder / "components"
    shutil.rmtree(components, ignore_errors=True)
    unused = shutil.ignore_patterns("__pycache__", "*_decoder.*", "*_reader.*", "*_resampler.*")
    for name in ("audio", "ring_buffer"):
        for file in shutil.copytree(installed / name, components / name, ignore=unused).iterdir():
            text = file.read_text()
            for pattern, replacement in PATCHES.items():
                text = re.sub(pattern, replacement, text)
            file.write_text(text)
    shutil.copy(HERE / "free_rtos.h", components / "ring_buffer")
    shutil.copytree(HERE / "pipes", components / "pipes")
    shutil.copy(HERE / "device.yaml", folder)

    path = f"{esphome.parent}{os.pathsep}{os.environ['PATH']}"  # for ninja
    command = [*isolated, esphome, "compile", "device.yaml"]
    subprocess.run(command, cwd=folder, env=os.environ | {"PATH": path}, check=True, timeout=900)
    return next(folder.glob(".esphome/build/device/**/program"))
