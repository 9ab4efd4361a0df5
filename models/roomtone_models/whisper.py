"""Whisper, with a window no longer than the speech.

Whisper always expects 30 s, and repeats itself when given less. So only the speech and a little
silence are encoded, and a cached encoding of silence stands in for the rest.
"""

import copy
import re
from collections.abc import Callable, Sequence
from itertools import accumulate, pairwise

import numpy as np
from threadpoolctl import threadpool_limits
from tokenizers import Tokenizer

from roomtone_models.audio import RATE, Samples, to_float
from roomtone_models.errors import ModelError
from roomtone_models.memory import release_freed_memory
from roomtone_models.transcript import Doubt, Transcript
from roomtone_models.whisper_network import WINDOW_SAMPLES, Floats
from roomtone_models.whisper_runtime import Encoded, OnCpu, Runtime, Written
from roomtone_models.whisper_sentences import SentenceScorer, Spelling
from roomtone_models.whisper_tree import DecoderTree
from roomtone_models.whisper_weights import whisper_folder

Wanted = Callable[[], bool]

PADDING_SAMPLES = RATE
LONG_SAMPLES = 8 * RATE
MAX_HINT_TOKENS = 96
LAST_HINT_TOKENS = 8
MAX_TOKENS_PER_SECOND = 8  # twice as fast as people talk: anything more is a loop
MORE_TOKENS = 3  # times as many, at most, for the same words in another language
MIN_TOKEN_LIMIT = 12
SHORTEST_REPEATED = 4  # tokens
MAX_TOKENS = 224
ENGLISH_ONLY_END_OF_TEXT = 50256  # the multilingual vocabulary is one longer
DOUBT_WITHIN = 7.0  # nats
MOST_DOUBTS = 4  # about one token
_HEARD_AS = {"nb": "no", "ga": "cy", "kw": "cy"}  # it has no Irish or Cornish

# Whisper's own rule for silence: it suspects that there is no speech, and doubts its words.
NO_SPEECH_ABOVE = 0.6
DOUBTFUL_BELOW = -1.0
# In other languages, our short window alone raises the suspicion from about 0.02 to 0.3.
OTHERS_NO_SPEECH_ABOVE = 0.9
_SENTENCE = re.compile(r".+ .+[.?]")
_SOUND_DESCRIPTION = re.compile(r"\[.*?\]|\(.*?\)|\*.*?\*|♪.*♪|♪")


class Whisper:
    """Any thread may call it."""

    def __init__(self, model: str, threads: int, device: str = "cpu") -> None:
        folder = whisper_folder(model)
        try:
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._runtime: Runtime
            if device == "cpu":
                self._runtime = OnCpu(folder, self._tokenizer, threads)
            else:
                from roomtone_models.whisper_gpu import OnGpu

                self._runtime = OnGpu(folder, threads, device)
        except ModelError:
            raise
        except Exception as error:  # the tokenizer raises nothing more specific
            raise ModelError(
                f"Cannot load the Whisper model in {folder}: {error}. "
                "The folder must hold a CTranslate2 model.bin and its tokenizer.json."
            ) from error
        # numpy's threads spin after each product, which slows the model by a quarter.
        threadpool_limits(1, "blas")
        self._is_english_only = self._special("<|endoftext|>") == [ENGLISH_ONLY_END_OF_TEXT]
        self._name = model
        self._set_language("en")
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
        self._is_english = code == "en"
        self._most_tokens_per_s = MAX_TOKENS_PER_SECOND * (1 if code == "en" else MORE_TOKENS)

    def _token_limit(self, samples: Samples) -> int:
        return min(MAX_TOKENS, MIN_TOKEN_LIMIT + self._most_tokens_per_s * len(samples) // RATE)

    def transcribe(
        self,
        samples: Samples,
        hint: Sequence[str] = (),
        starts_with: str = "",
        still_wanted: Wanted = lambda: True,
    ) -> str:
        """Return the words in up to 30 s of audio. `hint` has words that are likely in it."""
        speech = self._runtime.encode(np.pad(to_float(samples), (0, PADDING_SAMPLES)))
        transcript = self._read(speech, hint, starts_with, self._token_limit(samples), still_wanted)
        if len(samples) > LONG_SAMPLES:
            release_freed_memory()
        if transcript is None and still_wanted():
            return self.transcribe_in_full_window(samples, hint, starts_with)
        return transcript or ""

    def _read(
        self,
        speech: Encoded,
        hint: Sequence[str],
        starts_with: str,
        limit: int,
        still_wanted: Wanted = lambda: True,
    ) -> str | None:
        """None if the decoder ran into a loop."""
        decoded = self._write(speech, hint, starts_with, limit, still_wanted)
        written = self._tokenizer.decode(decoded.tokens).strip() if decoded else ""
        if not decoded or _reads_out(hint, written):  # a list of words also invites a loop
            return self._read(speech, (), starts_with, limit, still_wanted) if hint else None
        transcript = Transcript(_words(written))
        transcript.without_hint = lambda: self._read(speech, (), starts_with, limit) or ""
        if transcript and speech.tree:
            transcript.scorer = self._scorer(speech.tree, hint)
            behind = decoded.logits.max(axis=1, keepdims=True) - decoded.logits
            transcript.doubts = (
                self._doubts(decoded.tokens, behind) if transcript == written else ()
            )
        return transcript

    def transcribe_in_full_window(
        self, samples: Samples, hint: Sequence[str] = (), starts_with: str = ""
    ) -> str:
        """The usual way, which is several times slower, for when the decoder loops."""
        encoded = self._runtime.encode(np.pad(to_float(samples), (0, WINDOW_SAMPLES)))
        decoded = self._write(encoded, hint, starts_with, self._token_limit(samples), lambda: True)
        release_freed_memory()
        return _words(self._tokenizer.decode(decoded.tokens)) if decoded else ""

    def _write(
        self, speech: Encoded, hint: Sequence[str], starts_with: str, limit: int, wanted: Wanted
    ) -> Written | None:
        """None if the decoder ran into a loop, or its words are no longer wanted."""
        opening = self._spelling.tokens(starts_with)
        may_cut = not (self._is_english or opening)

        def goes_on(tokens: list[int]) -> bool:
            return wanted() and not (may_cut and _repeated_length(tokens))

        written = speech.write((*self._hinted(hint), *self._start), opening, limit, goes_on)
        most = NO_SPEECH_ABOVE if self._is_english else OTHERS_NO_SPEECH_ABOVE
        if written.no_speech > most and written.score < DOUBTFUL_BELOW:
            return written._replace(tokens=[])
        if may_cut and (once := _repeated_length(written.tokens)):
            written = written._replace(
                tokens=written.tokens[:once], logits=written.logits[: once + 1]
            )
        return written if len(written.tokens) < limit and wanted() else None

    def _scorer(self, tree: DecoderTree, hint: Sequence[str]) -> SentenceScorer:
        def prompt(expect: Sequence[str]) -> list[int]:
            listed = " ".join(hint).lower()
            more = (one for one in expect if one.lower() not in listed)
            return [*self._hinted([*more, *hint]), *self._start]

        return SentenceScorer(self._spelling, prompt, tree)

    def _doubts(self, tokens: list[int], behind: Floats) -> list[Doubt]:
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

    def _hinted(self, hint: Sequence[str]) -> list[int]:
        """Whisper copies the style of what came last, so any sentences follow the words."""
        if not hint:
            return []
        sentences = [one for one in hint if _SENTENCE.fullmatch(one)]
        listed = ", ".join(one for one in hint if one not in sentences)
        tokens = list(self._spelling.tokens(listed and f"{listed[0].upper()}{listed[1:]}."))
        # In a large house the middle gives way, as the last word may be the one that is expected.
        del tokens[MAX_HINT_TOKENS - LAST_HINT_TOKENS : -LAST_HINT_TOKENS]
        last = self._spelling.tokens(" ".join(sentences))[-MAX_HINT_TOKENS:]
        return [*self._special("<|startofprev|>"), *tokens, *last]

    def _special(self, *names: str) -> list[int]:
        return [int(self._tokenizer.token_to_id(name) or 0) for name in names]


def _repeated_length(tokens: list[int]) -> int:
    """That of a whole sentence which is begun for the third time, or else 0."""
    if len(set(tokens)) < SHORTEST_REPEATED:  # "la, la, la" is no sentence
        return 0
    lengths = range(SHORTEST_REPEATED, len(tokens) // 2)
    return next((n for n in lengths if tokens[n:] == tokens[:-n]), 0)


def _reads_out(hint: Sequence[str], text: str) -> bool:
    """In noise, Whisper may go on with the hint's list in place of what it hears."""
    text = text.lower()
    if any(one.lower() in text for one in hint if _SENTENCE.fullmatch(one)):
        return True
    return any(
        text.startswith(f"{one},".lower()) or f"{one}, {following}".lower() in text
        for one, following in pairwise(hint)
    )


def _words(text: str) -> str:
    words = " ".join(_SOUND_DESCRIPTION.sub(" ", text).split())
    return words if any(map(str.isalnum, words)) else ""
