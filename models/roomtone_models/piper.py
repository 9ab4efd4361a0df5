"""Speech by Piper."""

import json
import re
from pathlib import Path

import numpy as np
from piper import PiperConfig, PiperVoice, SynthesisConfig

from roomtone_models.audio import Audio, from_float
from roomtone_models.fetch import ModelError, download, fetched
from roomtone_models.memory import release_freed_memory
from roomtone_models.onnx_session import onnx_session
from roomtone_models.piper_voices import voices_language

DEFAULT_VOICE = "en_US-ljspeech-medium"
_VOICE_NAME = re.compile(r"(?P<locale>(?P<language>[a-z]+)_[A-Z]+)-(?P<speaker>\w+)-(?P<size>\w+)")


class Piper:
    def __init__(self, voice: str = DEFAULT_VOICE, threads: int = 2, steady: bool = False) -> None:
        """Load a voice by its name in rhasspy/piper-voices, or from the path of its .onnx file.

        A `steady` voice is a little flatter, and says the same text the same way every time.
        """
        self._style = SynthesisConfig(noise_scale=0, noise_w_scale=0) if steady else None
        model = Path(voice) if voice.endswith(".onnx") else _fetch(voice)
        try:
            config = PiperConfig.from_dict(json.loads(Path(f"{model}.json").read_bytes()))
            self._voice = PiperVoice(onnx_session(model, threads), config)
            if config.phoneme_type != "espeak":  # these need packages that Piper does not bring
                self._voice.phonemize("1")
        except Exception as error:  # onnxruntime's failures have no common base
            raise ModelError(
                f"Cannot load the Piper voice {model}: {error}. "
                "A voice is an .onnx file with its .onnx.json beside it."
            ) from error
        release_freed_memory()

    def synthesize(self, text: str) -> Audio:
        text = text.replace("[", " ")  # Piper reads [[...]] as raw phonemes
        sentences = [chunk.audio_float_array for chunk in self._voice.synthesize(text, self._style)]
        wave = np.concatenate([np.zeros(0, np.float32), *sentences])
        return Audio(from_float(wave), self._voice.config.sample_rate)


def speaks(voice: str, language_code: str, if_unknown: bool) -> bool:
    """By its name, or by its file's."""
    name = _VOICE_NAME.fullmatch(Path(voice).name.removesuffix(".onnx"))
    return name["language"] == voices_language(language_code) if name else if_unknown


def _fetch(voice: str) -> Path:
    name = _VOICE_NAME.fullmatch(voice)
    if not name:
        raise ModelError(
            f"{voice!r} is not a Piper voice. Give a name such as {DEFAULT_VOICE!r}, "
            "or the path of an .onnx file."
        )
    model = "{language}/{locale}/{speaker}/{size}/".format(**name.groupdict()) + f"{voice}.onnx"

    def build(folder: Path) -> None:
        download("rhasspy/piper-voices", [model, f"{model}.json"], folder)
        if not (folder / model).is_file():
            raise ModelError(f"huggingface.co/rhasspy/piper-voices has no voice {voice!r}.")

    return fetched(f"piper/{voice}", build) / model
