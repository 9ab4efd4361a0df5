"""Whisper on CTranslate2, with a window no longer than the speech.

Whisper always expects 30 s, and repeats itself when given less. So only the speech and a little
silence are encoded, and a cached encoding of silence stands in for the rest.
"""

import copy
import re
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import ctranslate2
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from roomtone_models.audio import RATE, Samples, to_float
from roomtone_models.errors import ModelError
from roomtone_models.memory import release_freed_memory
from roomtone_models.transcript import Doubt, Transcript
from roomtone_models.whisper_scoring import Decoder, DecoderTree
from roomtone_models.whisper_sentences import SentenceScorer, Spelling
from roomtone_models.whisper_weights import whisper_folder

WINDOW_SAMPLES = 30 * RATE
PADDING_SAMPLES = 3 * RATE // 2
SILENCE_STRIDE = 2  # the decoder's cost grows with the window, and half of the silence will do
LONG_SAMPLES = 8 * RATE
MAX_HINT_TOKENS = 96
LAST_HINT_TOKENS = 8
MAX_TOKENS_PER_SECOND = 8  # twice as fast as people talk: anything more is a loop
MORE_TOKENS = 3  # times as many, at most, for the same words in another language
MIN_TOKEN_LIMIT = 12
MAX_TOKENS = 224
ENGLISH_ONLY_END_OF_TEXT = 50256  # the multilingual vocabulary is one longer
SCORING_SILENCE_STRIDE = 8
LARGEST_TO_SCORE = 12 * 768**2  # layers and width of "small": a larger decoder takes seconds
DOUBT_WITHIN = 7.0  # nats
MOST_DOUBTS = 4  # about one token
PLAUSIBLE_WITHIN = 10.0
_HEARD_AS = {"nb": "no", "ga": "cy", "kw": "cy"}  # it has no Irish or Cornish

# Whisper's own rule for silence: it suspects that there is no speech, and doubts its words.
NO_SPEECH_ABOVE = 0.6
DOUBTFUL_BELOW = -1.0
_SOUND_DESCRIPTION = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪.*♪|♪")


class _Decoded(NamedTuple):
    tokens: list[int]
    logits: NDArray[np.float32]  # a row for each token, and one for the end


class Whisper:
    def __init__(self, model: str, threads: int, device: str = "cpu") -> None:
        if device == "cuda" and not ctranslate2.get_cuda_device_count():
            raise ModelError(_no_gpu("no NVIDIA GPU was found"))
        folder = whisper_folder(model)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._model = ctranslate2.models.Whisper(
                str(folder), device, compute_type="int8_float32", intra_threads=threads
            )
            self._decoder = Decoder(folder)
        except Exception as error:  # the tokenizer raises nothing more specific
            if device == "cuda" and "cuda" in str(error).lower():
                raise ModelError(_no_gpu(error)) from error
            raise ModelError(
                f"Cannot load the Whisper model in {folder}: {error}. "
                "The folder must hold a CTranslate2 model.bin and its tokenizer.json."
            ) from error
        # numpy's threads spin after each product, which slows the model by a quarter.
        threadpool_limits(1, "blas")
        self._log_mel = FeatureExtractor(feature_size=self._model.n_mels)
        # CTranslate2's own `is_multilingual` depends on how the vocabulary was converted.
        self._is_english_only = self._special("<|endoftext|>") == [ENGLISH_ONLY_END_OF_TEXT]
        self._name = model
        self._set_language("en")
        try:
            self._silence = self._encode(np.zeros(WINDOW_SAMPLES, np.float32))
        except RuntimeError as error:  # NVIDIA's libraries are loaded at their first use
            raise ModelError(_no_gpu(error) if device == "cuda" else str(error)) from error
        release_freed_memory()

    def in_language(self, code: str) -> "Whisper":
        """The same model, listening for another language."""
        other = copy.copy(self)
        other._set_language(code)
        return other

    def _set_language(self, code: str) -> None:
        if self._is_english_only and code != "en":
            raise ModelError(
                f'The Whisper model {self._name} knows only English, and so not "{code}". '
                'Choose a multilingual one, such as "base", under [speech_to_text].'
            )
        language = _HEARD_AS.get(code, code.partition("-")[0])
        task = [] if self._is_english_only else [f"<|{language}|>", "<|transcribe|>"]
        self._start = self._special("<|startoftranscript|>", *task, "<|notimestamps|>")
        self._spelling = Spelling(self._tokenizer, language)
        self._most_tokens_per_s = MAX_TOKENS_PER_SECOND * (1 if code == "en" else MORE_TOKENS)

    def _token_limit(self, samples: Samples) -> int:
        return min(MAX_TOKENS, MIN_TOKEN_LIMIT + self._most_tokens_per_s * len(samples) // RATE)

    def transcribe(
        self,
        samples: Samples,
        hint: Sequence[str] = (),
        starts_with: str = "",
        still_wanted: Callable[[], bool] = lambda: True,
    ) -> str:
        """Return the words in up to 30 s of audio. `hint` has words that are likely in it."""
        speech = self._encode(np.pad(to_float(samples), (0, PADDING_SAMPLES)))
        if not still_wanted():
            return ""
        transcript = self._read(speech, hint, starts_with, self._token_limit(samples))
        if len(samples) > LONG_SAMPLES:
            release_freed_memory()
        if transcript is None and still_wanted():
            return self.transcribe_in_full_window(samples, hint, starts_with)
        return transcript or ""

    def _read(
        self, speech: NDArray[np.float32], hint: Sequence[str], starts_with: str, limit: int
    ) -> str | None:
        """None if the decoder ran into a loop."""
        encoded = self._with_silence(speech, SILENCE_STRIDE)
        if not (decoded := self._decode(encoded, self._prompt(hint, starts_with), limit)):
            return None
        written = self._tokenizer.decode(decoded.tokens).strip()
        if _reads_out(hint, written):
            return self._read(speech, (), starts_with, limit)
        transcript = Transcript(_words(written))
        transcript.without_hint = lambda: self._read(speech, (), starts_with, limit) or ""
        if transcript and self._decoder.size <= LARGEST_TO_SCORE:
            behind = decoded.logits.max(axis=1, keepdims=True) - decoded.logits
            plausible = np.flatnonzero((behind < PLAUSIBLE_WITHIN).any(axis=0)).tolist()
            transcript.scorer = self._scorer(speech, hint, plausible)
            transcript.doubts = (
                self._doubts(decoded.tokens, behind) if transcript == written else ()
            )
        return transcript

    def transcribe_in_full_window(
        self, samples: Samples, hint: Sequence[str] = (), starts_with: str = ""
    ) -> str:
        """The usual way, which is several times slower, for when the decoder loops."""
        encoded = self._encode(np.pad(to_float(samples), (0, WINDOW_SAMPLES)))
        decoded = self._decode(encoded, self._prompt(hint, starts_with), self._token_limit(samples))
        release_freed_memory()
        return _words(self._tokenizer.decode(decoded.tokens)) if decoded else ""

    def _scorer(
        self, speech: NDArray[np.float32], hint: Sequence[str], plausible: list[int]
    ) -> SentenceScorer:
        def prompt(expect: Sequence[str]) -> list[int]:
            listed = " ".join(hint).lower()
            return self._prompt([*(one for one in expect if one.lower() not in listed), *hint], "")

        def new_tree() -> DecoderTree:
            after = -(-speech.shape[1] // SCORING_SILENCE_STRIDE)
            return self._tree_of_silence.hearing(speech[0], after, plausible)

        return SentenceScorer(self._spelling, prompt, new_tree)

    @cached_property
    def _tree_of_silence(self) -> DecoderTree:
        return DecoderTree(self._decoder, self._silence[0, ::SCORING_SILENCE_STRIDE])

    def _doubts(self, tokens: list[int], behind: NDArray[np.float32]) -> list[Doubt]:
        """A forced opening has no rows in `behind`, whose last is for the end of the text."""
        pieces = [self._tokenizer.decode([token]) for token in tokens]
        word_numbers = list(accumulate(piece.startswith(" ") for piece in pieces))
        doubts, so_far = [], ""
        for row, (piece, number) in enumerate(
            zip(pieces, word_numbers, strict=True), start=len(behind) - 1 - len(tokens)
        ):
            so_far = "" if piece.startswith(" ") else so_far
            near = np.flatnonzero(behind[row] < DOUBT_WITHIN).tolist() if row >= 0 else []
            for token in sorted(near, key=behind[row].__getitem__)[1 : 1 + MOST_DOUBTS]:
                other = "" if token in self._spelling.endings else self._tokenizer.decode([token])
                if other.startswith(" ") == piece.startswith(" ") or not other:
                    at, word = number - word_numbers[-1] - 1, (so_far + other).strip()
                    doubts.append(Doubt(at, word, float(behind[row, token])))
            so_far += piece
        return doubts

    def _with_silence(self, speech: NDArray[np.float32], stride: int) -> NDArray[np.float32]:
        return np.concatenate([speech, self._silence[:, speech.shape[1] :: stride]], axis=1)

    def _encode(self, wave: NDArray[np.float32]) -> NDArray[np.float32]:
        features = self._log_mel(wave[:WINDOW_SAMPLES], padding=0)
        return _array(self._model.encode(_tensor(features[None]), to_cpu=True))

    def _decode(
        self, encoded: NDArray[np.float32], prompt: list[int], limit: int
    ) -> _Decoded | None:
        """None if the decoder ran into a loop."""
        (result,) = self._model.generate(
            _tensor(encoded),
            [prompt],
            beam_size=1,
            # CTranslate2 allows half of this, and counts the prompt too.
            max_length=min(2 * MAX_TOKENS, limit + max(limit, len(prompt))),
            return_scores=True,
            return_logits_vocab=True,
            return_no_speech_prob=True,
        )
        if result.no_speech_prob > NO_SPEECH_ABOVE and result.scores[0] < DOUBTFUL_BELOW:
            return _Decoded([], np.zeros((0, 0), np.float32))
        if len(tokens := result.sequences_ids[0]) >= limit:
            return None
        return _Decoded(tokens, np.array([_array(row).ravel() for row in result.logits[0]]))

    def _prompt(self, hint: Sequence[str], starts_with: str) -> list[int]:
        return [*self._hinted(hint), *self._start, *self._spelling.tokens(starts_with)]

    def _hinted(self, hint: Sequence[str]) -> list[int]:
        if not hint:
            return []
        listed = ", ".join(hint)
        sentence = f"{listed[0].upper()}{listed[1:]}."  # Whisper copies its style
        tokens = list(self._spelling.tokens(sentence))
        # In a large house the middle gives way, as the last word may be the one that is expected.
        del tokens[MAX_HINT_TOKENS - LAST_HINT_TOKENS : -LAST_HINT_TOKENS]
        return self._special("<|startofprev|>") + tokens

    def _special(self, *names: str) -> list[int]:
        return [int(self._tokenizer.token_to_id(name) or 0) for name in names]


def _reads_out(hint: Sequence[str], text: str) -> bool:
    """In noise, Whisper may go on with the hint's list in place of what it hears."""
    text = text.lower()
    return any(
        text.startswith(f"{one},".lower()) or f"{one}, {following}".lower() in text
        for one, following in pairwise(hint)
    )


def _words(text: str) -> str:
    words = " ".join(_SOUND_DESCRIPTION.sub(" ", text).split())
    return words if any(map(str.isalnum, words)) else ""


def _no_gpu(reason: object) -> str:
    return (
        f'Cannot run Whisper with device = "cuda": {reason}. It needs an NVIDIA GPU, its driver, '
        'and cuBLAS for CUDA 12. Install them, or set device = "cpu" in [speech_to_text].'
    )


def _array(tensor: Any) -> NDArray[np.float32]:
    return np.array(tensor.to_device(ctranslate2.Device.cpu), np.float32)


def _tensor(array: NDArray[np.float32]) -> Any:
    return ctranslate2.StorageView.from_array(np.ascontiguousarray(array, np.float32))
