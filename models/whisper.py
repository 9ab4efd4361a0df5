"""Whisper on CTranslate2, with a window no longer than the speech.

Whisper always expects 30 s, and repeats itself when given less. So only the speech and a little
silence are encoded, and a cached encoding of silence stands in for the rest.
"""

import re
from collections.abc import Callable
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray
from tokenizers import Tokenizer

from models.audio import RATE, Samples, to_float
from models.errors import ModelError
from models.memory import release_freed_memory
from models.whisper_weights import whisper_folder

WINDOW_SAMPLES = 30 * RATE
PADDING_SAMPLES = 3 * RATE // 2
SILENCE_STRIDE = 2  # the decoder's cost grows with the window, and half of the silence will do
LONG_SAMPLES = 8 * RATE
MAX_HINT_TOKENS = 96
MAX_TOKENS_PER_SECOND = 8  # twice as fast as people talk: anything more is a loop
MIN_TOKEN_LIMIT = 12

# Whisper's own rule for silence: it suspects that there is no speech, and doubts its words.
NO_SPEECH_ABOVE = 0.6
DOUBTFUL_BELOW = -1.0
_SOUND_DESCRIPTION = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪.*♪|♪")


class Whisper:
    def __init__(self, model: str, threads: int) -> None:
        folder = whisper_folder(model)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._model = ctranslate2.models.Whisper(
                str(folder), compute_type="int8", intra_threads=threads
            )
        except Exception as error:  # the tokenizer raises nothing more specific
            raise ModelError(
                f"Cannot load the Whisper model in {folder}: {error}. "
                "The folder must hold a CTranslate2 model.bin and its tokenizer.json."
            ) from error
        self._log_mel = FeatureExtractor(feature_size=self._model.n_mels)
        task = ["<|en|>", "<|transcribe|>"] if self._model.is_multilingual else []
        self._start = self._special("<|startoftranscript|>", *task, "<|notimestamps|>")
        self._silence = self._encode(np.zeros(WINDOW_SAMPLES, np.float32))
        release_freed_memory()

    def transcribe(
        self,
        samples: Samples,
        hint: str = "",
        starts_with: str = "",
        still_wanted: Callable[[], bool] = lambda: True,
    ) -> str:
        """Return the words in up to 30 s of audio. `hint` holds words that are likely in it."""
        wave = to_float(samples)
        speech = self._encode(np.pad(wave, (0, PADDING_SAMPLES)))
        if not still_wanted():
            return ""
        prompt = self._start + self._tokens(starts_with)
        if hint:
            prompt = (
                self._special("<|startofprev|>") + self._tokens(hint)[:MAX_HINT_TOKENS] + prompt
            )
        limit = MIN_TOKEN_LIMIT + MAX_TOKENS_PER_SECOND * len(wave) // RATE
        silence = self._silence[:, speech.shape[1] :: SILENCE_STRIDE]
        text = self._decode(np.concatenate([speech, silence], axis=1), prompt, limit)
        looped = text is None and still_wanted()
        if looped:
            text = self._decode(self._encode(np.pad(wave, (0, WINDOW_SAMPLES))), prompt, limit)
        if looped or len(wave) > LONG_SAMPLES:
            release_freed_memory()
        words = " ".join(_SOUND_DESCRIPTION.sub(" ", text or "").split())
        return words if any(map(str.isalnum, words)) else ""

    def _encode(self, wave: NDArray[np.float32]) -> NDArray[np.float32]:
        features = self._log_mel(wave[:WINDOW_SAMPLES], padding=0)
        return np.array(self._model.encode(_tensor(features[None])))

    def _decode(self, encoded: NDArray[np.float32], prompt: list[int], limit: int) -> str | None:
        """Return None if the decoder ran into a loop."""
        (result,) = self._model.generate(
            _tensor(encoded),
            [prompt],
            beam_size=1,
            # CTranslate2 allows half of this, and counts the prompt too.
            max_length=min(448, limit + max(limit, len(prompt))),
            return_scores=True,
            return_no_speech_prob=True,
        )
        tokens = result.sequences_ids[0]
        if result.no_speech_prob > NO_SPEECH_ABOVE and result.scores[0] < DOUBTFUL_BELOW:
            return ""
        return str(self._tokenizer.decode(tokens)) if len(tokens) < min(limit, 224) else None

    def _tokens(self, text: str) -> list[int]:
        if not text:
            return []
        plain = text.replace("<|", "")  # a device's name must not become a control token
        return list(self._tokenizer.encode(f" {plain}", add_special_tokens=False).ids)

    def _special(self, *names: str) -> list[int]:
        return [int(self._tokenizer.token_to_id(name) or 0) for name in names]


def _tensor(array: NDArray[np.float32]) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array, np.float32))
