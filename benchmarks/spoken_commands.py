"""The sentences of commands.toml as a labelled folder, spoken once and then kept."""

import hashlib
import json
import tomllib
from pathlib import Path

from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import write_wav
from roomtone_models.fetch import fetched
from roomtone_sim.people import Person

SPEAKERS = (Person("en_US-john-medium"), Person("en_GB-cori-high"))

_SCRIPT = Path(__file__).with_name("commands.toml").read_text("utf-8")


def spoken_commands() -> Path:
    """Return a folder with each set, in every speaker's voice."""
    edition = hashlib.sha256(f"{SPEAKERS}{_SCRIPT}".encode()).hexdigest()[:12]
    return fetched(f"benchmark/commands-{edition}", _record)


def _record(folder: Path) -> None:
    labels: list[str] = []
    for speaker in SPEAKERS:
        for set_name, commands in tomllib.loads(_SCRIPT).items():
            for command in commands:
                label = command | {"set": set_name, "text": command["text"].replace(" | ", " ")}
                halves = (command["text"] + ".").replace(" | ", ",|").split("|")
                for key, words in zip(("file", "file2"), halves, strict=False):
                    label[key] = f"{len(labels)}-{key}.wav"
                    audio = Audio(from_float(speaker.saying(words).wave), RATE)
                    write_wav(folder / label[key], audio)
                labels.append(json.dumps(label))
    (folder / "labels.jsonl").write_text("\n".join(labels), "utf-8")
