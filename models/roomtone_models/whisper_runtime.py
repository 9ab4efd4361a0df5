"""What runs Whisper's layers, and takes the likeliest token until the text ends."""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from tokenizers import Tokenizer

from roomtone_models.whisper_network import Decoder, Encoder, Floats, load_silence
from roomtone_models.whisper_tree import DecoderTree, Silence, Tokens
from roomtone_models.whisper_weights import graphs_folder

GoesOn = Callable[[list[int]], bool]  # whether to write more after these tokens

LARGEST_TO_SCORE = 768  # the width of "small": a larger decoder takes seconds


class Written(NamedTuple):
    tokens: list[int]
    logits: Floats  # a row for each token after the opening, and one for the end
    score: float  # the log-probability of a token, on average
    no_speech: float  # the probability that there was none


class Encoded(NamedTuple):
    """Some audio. `write` takes a prompt, the text's opening, and a limit to its tokens."""

    write: Callable[[Tokens, Tokens, int, GoesOn], Written]
    tree: DecoderTree | None  # to score other words, if that is quick enough


class Runtime(Protocol):
    def encode(self, wave: Floats) -> Encoded: ...


class OnCpu:
    def __init__(self, model: Path, tokenizer: Tokenizer, threads: int) -> None:
        graphs, config = graphs_folder(model), json.loads((model / "config.json").read_bytes())
        self._encoder = Encoder(graphs, threads)
        self._silence = Silence(Decoder(graphs, threads), load_silence(graphs))
        self._never, self._never_first = config["suppress_ids"], config["suppress_ids_begin"]
        self._end, self._start, no_timestamps = (
            int(tokenizer.token_to_id(f"<|{name}|>") or 0)
            for name in ("endoftext", "startoftranscript", "notimestamps")
        )
        self._no_speech = no_timestamps - 1  # its name differs between models

    def encode(self, wave: Floats) -> Encoded:
        speech = self._encoder.encode(wave)
        tree = self._silence.after(speech)
        is_small = speech.shape[1] <= LARGEST_TO_SCORE
        return Encoded(partial(self._write, tree), tree if is_small else None)

    def _write(
        self, tree: DecoderTree, prompt: Tokens, opening: Tokens, limit: int, goes_on: GoesOn
    ) -> Written:
        tokens = list(opening)
        if not goes_on(tokens):
            return Written(tokens, np.zeros((0, 0), np.float32), 0, 0)
        at_start = prompt[: prompt.index(self._start) + 1]
        before_any, row = tree.log_probabilities([at_start, (*prompt, *tokens)])
        row[self._never_first] = -np.inf
        rows, total = [], 0.0
        while True:
            row[self._never] = -np.inf
            rows.append(row := row[: self._end + 1])  # the rest are not text
            token = int(row.argmax())
            total += float(row[token])
            if token == self._end or len(tokens) >= limit or not goes_on(tokens):
                no_speech = float(np.exp(before_any[self._no_speech]))
                return Written(tokens, np.array(rows), total / max(len(tokens), 1), no_speech)
            tokens.append(token)
            (row,) = tree.log_probabilities([(*prompt, *tokens)])
