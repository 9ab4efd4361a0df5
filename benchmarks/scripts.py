"""What is said in each language, in which house, and by which voices."""

import shutil
import tomllib
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import typer

from benchmarks.crowd import VOICES, Voices
from roomtone.errors import Failure
from roomtone_models.errors import ModelError
from roomtone_models.espeak import espeak_voice
from roomtone_sim.people import ESPEAK, Person

LanguageOption = Annotated[str, typer.Option("--language", help="en, de or fr.")]

PIPER_VOICES = {
    "en": ("en_US-john-medium", "en_US-ljspeech-medium", "en_GB-cori-high"),
    "de": ("de_DE-thorsten-medium", "de_DE-kerstin-low", "de_DE-karlsson-low"),
    "fr": ("fr_FR-siwis-medium", "fr_FR-tom-medium", "fr_FR-upmc-medium"),
}
PICO, PICO_VOICES = "pico2wave", {"de": "de-DE", "fr": "fr-FR"}  # of Debian's libttspico-utils
ESPEAK_VARIANTS = ("m3", "f2", "m1")


def script_in(code: str) -> dict[str, Any]:
    if code not in PIPER_VOICES:
        raise Failure(f"There are sentences only in {', '.join(PIPER_VOICES)}.")
    name = "hearing.toml" if code == "en" else f"hearing.{code}.toml"
    return tomllib.loads(Path(__file__).with_name(name).read_text("utf-8"))


@cache
def voices_in(code: str) -> tuple[str, ...]:
    """Piper's, or espeak-ng's if those cannot be had. Those are far harder to understand."""
    try:
        for voice in PIPER_VOICES[code]:
            Person(voice).saying("1")
    except ModelError:
        if code == "en":
            raise
        return tuple(f"{ESPEAK}{espeak_voice(code)}+{variant}" for variant in ESPEAK_VARIANTS)
    return PIPER_VOICES[code]


def crowd_in(code: str) -> Voices:
    """SVOX Pico, if it is installed, is nearer to a person than espeak-ng is."""
    if code == "en":
        return VOICES
    if voices_in(code) != PIPER_VOICES[code] and shutil.which(PICO):
        return [(PICO, PICO_VOICES[code])]
    return [("piper", one) for one in voices_in(code)]
