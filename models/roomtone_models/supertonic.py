"""Speech by Supertonic, which the `supertonic` extra installs."""

import unicodedata
from pathlib import Path

import numpy as np

from roomtone_models.audio import Audio, from_float
from roomtone_models.fetch import ModelError, fetched

DEFAULT_VOICE = "M1"
VOICES = [f"{sex}{number}" for sex in "MF" for number in range(1, 6)]
MODEL = "supertonic-3"


class Supertonic:
    def __init__(
        self, voice: str = DEFAULT_VOICE, threads: int = 2, language_code: str = "en"
    ) -> None:
        """Load one of `VOICES`, or a voice style from the path of its .json file."""
        from supertonic import TTS  # an extra: the command line says how to install it

        self._language = language_code.partition("-")[0]
        is_style_file = voice.endswith(".json") and Path(voice).is_file()
        if voice.upper() not in VOICES and not is_style_file:  # before a 400 MB download
            raise ModelError(
                f"{voice!r} is not a Supertonic voice. Give one of {', '.join(VOICES)}, "
                "or the path of a voice style's .json file."
            )

        folder = fetched(f"supertonic/{MODEL}", _download)
        try:
            self._tts = TTS(
                MODEL, folder / MODEL, auto_download=False, intra_op_num_threads=threads
            )
        except Exception as error:  # onnxruntime's failures have no common base
            raise ModelError(
                f"Cannot load Supertonic: {error} Delete {folder} to have it fetched again."
            ) from error
        style = voice if is_style_file else folder / MODEL / f"voice_styles/{voice.upper()}.json"
        try:
            self._style = self._tts.get_voice_style_from_path(style)
        except (OSError, ValueError, TypeError) as error:
            raise ModelError(
                f"Cannot load the Supertonic voice {style}: {error} Choose another voice."
            ) from error

    def synthesize(self, text: str) -> Audio:
        text = unicodedata.normalize("NFKD", text)  # so that a letter outlives its accent
        _, unsupported = self._tts.model.text_processor.validate_text(text)
        text = text.translate(dict.fromkeys(map(ord, unsupported)))
        if not any(map(str.isalnum, text)):
            return Audio(np.zeros(0, np.int16), self._tts.sample_rate)
        wave, _ = self._tts.synthesize(text, self._style, lang=self._language)
        return Audio(from_float(wave[0]), self._tts.sample_rate)


def has_language(code: str) -> bool:
    from supertonic.config import SUPPORTED_LANGUAGES

    return code.partition("-")[0] in SUPPORTED_LANGUAGES


def _download(folder: Path) -> None:
    """The package knows which revision it can run. It replaces the folder that it is given."""
    from supertonic.loader import download_model, has_all_onnx_modules

    cure = "Check that this machine can reach huggingface.co; it needs to only this once."
    try:
        download_model(folder / MODEL, MODEL)
    except RuntimeError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ModelError(f"Cannot download Supertonic: {reason} {cure}") from error
    if not has_all_onnx_modules(folder / MODEL):
        raise ModelError(f"The download of Supertonic is incomplete. {cure}")
