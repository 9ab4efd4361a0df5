"""`roomtone ask --audio`, with the real models."""

import json
import subprocess
import sys

import numpy as np

from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import write_wav
from roomtone_sim.people import Person

HOUSE = """
data_dir = "data"
timezone = "UTC"
virtual_light = [{ name = "Quokka Lamp", room = "den" }]
"""
SAID = {
    "Turn on the quokka lamp.": ["lights.on"],
    "Don't turn on the quokka lamp.": [],
    "Turn on the lights in the": [],
    "": [],
}


def test_recordings_are_heard_as_a_turn_would_hear_them(tmp_path):
    (tmp_path / "house.toml").write_text(HOUSE)
    paths = [tmp_path / f"{number}.wav" for number in range(len(SAID))]
    for path, text in zip(paths, SAID, strict=True):
        speech = Person().saying(text).wave if text else np.zeros(0)
        write_wav(path, Audio(from_float(np.pad(speech, RATE // 2)), RATE))
    command = [sys.executable, "-m", "roomtone", "ask", "--config", tmp_path / "house.toml"]
    result = subprocess.run(
        [*command, "--room", "den", "--dry-run", "--json", "--audio"],
        input="\n".join(map(str, [*paths, tmp_path / "gone.wav"])),
        capture_output=True,
        text=True,
        check=False,
    )

    *answers, refusal = map(json.loads, result.stdout.splitlines())
    taken = [[one["intent"] for one in each["steps"] if "missing" not in one] for each in answers]
    assert taken == list(SAID.values())
    assert "gone.wav" in refusal["error"]
    assert result.returncode == 1
