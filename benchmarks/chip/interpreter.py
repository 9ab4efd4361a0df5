"""Runs code on MicroPython's unix port."""

import json
import os
import shutil
import subprocess
from pathlib import Path
from typing import Any

from roomtone.errors import Failure

_ROOT = Path(__file__).parents[2]
MICROPYPATH = f"{_ROOT}:{_ROOT}/protocols:{_ROOT}/satellite_firmware:{_ROOT}/satellite_sim:.frozen"


def on_micropython(program: str) -> Any:
    """Return the JSON that `program` prints. It can import from this project."""
    if not shutil.which("micropython"):
        raise Failure("This needs `micropython` on the PATH. conda-forge has it.")
    run = subprocess.run(
        ["micropython", "-X", "heapsize=4M", "-c", program],
        env=os.environ | {"MICROPYPATH": MICROPYPATH},
        capture_output=True,
        text=True,
    )
    if run.returncode:
        raise Failure(f"MicroPython failed:\n{run.stdout}{run.stderr}")
    return json.loads(run.stdout)
