"""The sentences of commands.toml as a labelled folder, spoken once and then kept."""

import hashlib
import json
import tomllib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.scripts import script_in, voices_in
from benchmarks.staging import spread
from roomtone_models.audio import RATE, Audio, from_float
from roomtone_models.audio_file import write_wav
from roomtone_models.fetch import fetched
from roomtone_sim.people import Person

SPEAKERS: Sequence[Person] = (Person("en_US-john-medium"), Person("en_GB-cori-high"))

_SCRIPT = Path(__file__).with_name("commands.toml").read_text("utf-8")


def spoken_commands(language: str = "en") -> Path:
    """Return a folder with each set, in every speaker's voice."""
    speakers, sets = SPEAKERS, tomllib.loads(_SCRIPT)
    if language != "en":  # as many, of the sentences of the benchmark of hearing
        texts = spread(script_in(language)["commands"], len(sets["whole"]))
        speakers = tuple(map(Person, voices_in(language)[: len(SPEAKERS)]))
        sets = {"whole": [{"text": text.rstrip(".? ")} for text in texts]}
    edition = hashlib.sha256(f"{speakers}{sets}".encode()).hexdigest()[:12]
    return fetched(f"benchmark/commands-{edition}", partial(_record, speakers, sets))


def _record(speakers: Sequence[Person], sets: dict[str, Any], folder: Path) -> None:
    labels: list[str] = []
    for speaker in speakers:
        for set_name, commands in sets.items():
            for command in commands:
                label = command | {"set": set_name, "text": command["text"].replace(" | ", " ")}
                halves = (command["text"] + ".").replace(" | ", ",|").split("|")
                for key, words in zip(("file", "file2"), halves, strict=False):
                    label[key] = f"{len(labels)}-{key}.wav"
                    audio = Audio(from_float(speaker.saying(words).wave), RATE)
                    write_wav(folder / label[key], audio)
                labels.append(json.dumps(label))
    (folder / "labels.jsonl").write_text("\n".join(labels), "utf-8")
