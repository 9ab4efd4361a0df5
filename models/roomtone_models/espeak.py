"""Speech by the espeak-ng program. It sounds like a robot, but has nearly every language."""

import io
import shutil
import subprocess
import wave

import numpy as np

from roomtone_models.audio import Audio
from roomtone_models.errors import ModelError

PROGRAM = "espeak-ng"
WORDS_A_MINUTE = 160
WITHIN_S = 30
# Where its name for a language is not the code's first part. It lacks Galician and Cornish.
_VOICES = {
    "en": "en-us",
    "pt-BR": "pt-br",
    "zh-CN": "cmn",
    "zh-TW": "cmn",
    "zh-HK": "yue",
    "gl": "es",
    "kw": "cy",
}


def espeak_voice(language_code: str) -> str:
    return _VOICES.get(language_code, language_code.partition("-")[0])


class Espeak:
    def __init__(self, voice: str) -> None:
        if not shutil.which(PROGRAM):
            raise ModelError(f"{PROGRAM} is not installed: `sudo apt install {PROGRAM}`.")
        self._command = [PROGRAM, "-v", voice, "-s", str(WORDS_A_MINUTE), "-b", "1", "--stdout"]

    def synthesize(self, text: str) -> Audio:
        text = text.replace("[", " ")  # it reads [[...]] as raw phonemes
        result = subprocess.run(
            self._command, input=text.encode(), capture_output=True, timeout=WITHIN_S, check=False
        )
        if result.returncode or not result.stdout:
            raise ModelError(f"{PROGRAM} failed: {result.stderr.decode(errors='replace').strip()}")
        with wave.open(io.BytesIO(result.stdout)) as file:
            frames = file.readframes(len(result.stdout))
            return Audio(np.frombuffer(frames, np.int16), file.getframerate())
