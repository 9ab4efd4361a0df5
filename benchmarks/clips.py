"""Folders of labelled recordings.

A folder has a `labels.jsonl` with one object a recording: `file`, and optionally `text`, `set`,
`speech_before` (seconds; a later click or breath is not speech) and `file2` (the second half of a
sentence). `clip.speech.stop` is the true end of speech, from which all times are counted.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from roomtone.errors import Failure
from roomtone_models.audio import to_float
from roomtone_models.audio_file import AudioFileError, read_audio
from roomtone_sim.people import Clip


@dataclass(frozen=True)
class Recording:
    clip: Clip
    label: dict[str, Any]

    @property
    def text(self) -> str:
        """What is said; nothing if the folder does not tell."""
        return str(self.label.get("text") or "")


def load_recordings(
    folder: Path, set_name: str | None = None, *, limit: int | None = None, pause_s: float = 0
) -> list[Recording]:
    """Load a folder, or one set of it. The halves of a sentence are put `pause_s` apart."""
    labels = _labels(folder / "labels.jsonl")
    chosen = [label for label in labels if set_name in (None, label.get("set"))]
    if not chosen:
        sets = ", ".join(sorted({str(label["set"]) for label in labels if "set" in label}))
        raise Failure(f"{folder} has no such recordings. Its sets are: {sets or 'none'}.")
    return [Recording(_clip(folder, label, pause_s), label) for label in chosen[:limit]]


def _labels(path: Path) -> list[dict[str, Any]]:
    try:
        lines = path.read_bytes().splitlines()
    except OSError as error:
        raise Failure(f"Cannot read {path}: {error.strerror}. Give a labelled folder.") from error
    labels = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            label = json.loads(line)
        except ValueError:
            label = None
        if not isinstance(label, dict) or not isinstance(label.get("file"), str):
            raise Failure(f'{path}, line {number}: expected a JSON object with a "file".')
        labels.append(label)
    return labels


def _clip(folder: Path, label: dict[str, Any], pause_s: float) -> Clip:
    def read(name: str, speech_before_s: float | None = None) -> Clip:
        try:
            return Clip.of(to_float(read_audio(folder / name).samples), speech_before_s)
        except AudioFileError as error:
            raise Failure(str(error)) from error

    if "file2" in label:
        return read(label["file"]).then(read(label["file2"]), pause_s)
    return read(label["file"], label.get("speech_before") or None)
