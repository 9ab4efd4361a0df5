"""Whisper's decoder, for asking how likely some tokens are after others.

The sentences that are asked about form a tree: the prompt, the audio's keys and values, and the
words that sentences open with in common are worked out once. CTranslate2 can only score sentences
one by one, so this is numpy, on the weights in CTranslate2's own file.
"""

import copy
from collections.abc import Collection, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roomtone_models.ctranslate2_file import ModelFile

Floats = NDArray[np.float32]
Tokens = tuple[int, ...]

HEAD_WIDTH = 64  # in every size of Whisper
# Tokens are numbered from the most common. A rarer one matters only if it may have been said.
COMMON_TOKENS = 6000
ROWS_AT_ONCE = 128  # of a matrix, which stay in the processor's cache once they are floats
_EMBEDDINGS = "decoder/embeddings/weight"


class Decoder:
    def __init__(self, folder: Path) -> None:
        self.file = ModelFile(folder / "model.bin")
        names = (name.split("/") for name in self.file.tensors)
        layers = {parts[1] for parts in names if parts[0] == "decoder" and "ffn" in parts}
        self.layers = [f"decoder/layer_{number}" for number in range(len(layers))]
        self.width = self.file.tensors[_EMBEDDINGS].shape[1]
        self.size = len(layers) * self.width**2

    def embeddings(self, tokens: NDArray[np.intp] | list[int]) -> Floats:
        x = self.file.floats(_EMBEDDINGS, tokens)
        x /= self.file.scale(_EMBEDDINGS, tokens).reshape(-1, 1)
        return x

    def embedded(self, tokens: list[int], positions: NDArray[np.intp]) -> Floats:
        places = self.file.floats("decoder/position_encodings/encodings", positions)
        return self.embeddings(tokens) + places

    def common_logits(self, states: Floats) -> Floats:
        return self._product(states, _EMBEDDINGS, COMMON_TOKENS)

    def linear(self, x: Floats, block: str, number: int) -> Floats:
        name = f"{block}/linear_{number}"
        product = self._product(x, f"{name}/weight", len(self.file.tensors[f"{name}/weight"]))
        product += self.file.floats(f"{name}/bias")
        return product

    def keys_and_values(self, encoded: Floats) -> list[Floats]:
        """Of some audio, for each layer."""
        return [self.linear(encoded, f"{one}/attention", 1) for one in self.layers]

    def _product(self, x: Floats, name: str, rows: int) -> Floats:
        product, columns = np.empty((rows, len(x)), np.float32), np.ascontiguousarray(x.T)
        step = rows if len(x) > ROWS_AT_ONCE else ROWS_AT_ONCE
        for at in range(0, rows, step):
            some = slice(at, min(at + step, rows))
            np.matmul(self.file.floats(name, some), columns, out=product[some])
        return np.divide(product.T, self.file.scale(name, slice(rows)), order="C")

    def norm(self, x: Floats, block: str) -> Floats:
        gamma, beta = (self.file.floats(f"{block}/layer_norm/{one}") for one in ("gamma", "beta"))
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(axis=1, keepdims=True) + 1e-5)
        normed: Floats = x * gamma + beta
        return normed


class DecoderTree:
    """All that was asked about some audio."""

    def __init__(self, decoder: Decoder, silence: Floats) -> None:
        self._decoder = decoder
        self._audio = decoder.keys_and_values(silence)
        self._plausible, self._their_embeddings = np.zeros(0, np.intp), decoder.embeddings([])
        self._nodes: dict[Tokens, int] = {}
        self._seen: dict[Tokens, list[int]] = {(): []}  # the nodes on the way to each
        self._past = [np.zeros((0, 2 * decoder.width), np.float32) for _ in decoder.layers]
        self._states = np.zeros((0, decoder.width), np.float32)
        self._totals: dict[Tokens, float] = {}  # the log of the sum over the likely next tokens

    def hearing(self, speech: Floats, after: int, plausible: Collection[int]) -> "DecoderTree":
        """A copy, with speech and all but the first `after` positions of the silence.

        `plausible` has the tokens that Whisper considered.
        """
        tree = copy.copy(self)
        heard = zip(self._decoder.keys_and_values(speech), self._audio, strict=True)
        tree._audio = [np.concatenate([said, silence[after:]]) for said, silence in heard]
        tree._plausible = np.array([one for one in plausible if one >= COMMON_TOKENS], np.intp)
        tree._their_embeddings = self._decoder.embeddings(tree._plausible)
        tree._nodes, tree._seen = dict(self._nodes), dict(self._seen)
        tree._past, tree._totals = list(self._past), {}
        return tree

    def log_probabilities(self, starts: Sequence[Tokens], tokens: Sequence[int]) -> Floats:
        """Return that of each token after each start."""
        self._grow(starts)
        if new := [start for start in dict.fromkeys(starts) if start not in self._totals]:
            self._totals.update(zip(new, self._log_totals(new), strict=True))
        asked, places = np.unique(np.array(tokens, np.intp), return_inverse=True)
        logits = self._states_of(starts) @ self._decoder.embeddings(asked).T
        self._decoder.file.release_soon()
        logits -= np.array([[self._totals[start]] for start in starts], np.float32)
        shares = np.exp(np.clip(logits, -60, 60))
        is_rare = (asked >= COMMON_TOKENS) & ~np.isin(asked, self._plausible)
        shares /= 1 + shares[:, is_rare].sum(axis=1, keepdims=True)
        logs: Floats = np.log(shares[:, places])
        return logs

    def _states_of(self, starts: Sequence[Tokens]) -> Floats:
        return self._states[[self._nodes[start] for start in starts]]

    def _log_totals(self, starts: Sequence[Tokens]) -> list[float]:
        states = self._states_of(starts)
        logits = np.hstack([self._decoder.common_logits(states), states @ self._their_embeddings.T])
        return list(logits.max(axis=1) - np.log(_softmax(logits).max(axis=1)))

    def _grow(self, starts: Sequence[Tokens]) -> None:
        new: list[Tokens] = []
        for start in starts:
            known = next(at for at in range(len(start), -1, -1) if start[:at] in self._seen)
            for length in range(known + 1, len(start) + 1):
                new.append(path := start[:length])
                self._nodes[path] = len(self._nodes)
                self._seen[path] = [*self._seen[path[:-1]], self._nodes[path]]
        if new:
            self._states = np.concatenate([self._states, self._decode(new)])

    def _decode(self, paths: Sequence[Tokens]) -> Floats:
        mask = np.full((len(paths), len(self._nodes)), -1e9, np.float32)
        for row, path in zip(mask, paths, strict=True):
            row[self._seen[path]] = 0
        linear, norm = self._decoder.linear, self._decoder.norm
        positions = np.array([len(path) - 1 for path in paths])
        x = self._decoder.embedded([path[-1] for path in paths], positions)
        for at, layer in enumerate(self._decoder.layers):
            own, cross, ffn = (f"{layer}/{part}" for part in ("self_attention", "attention", "ffn"))
            queries, keys_and_values = np.hsplit(linear(norm(x, own), own, 0), [x.shape[1]])
            self._past[at] = np.concatenate([self._past[at], keys_and_values])
            x += linear(_attend(queries, self._past[at], mask), own, 1)
            x += linear(_attend(linear(norm(x, cross), cross, 0), self._audio[at]), cross, 2)
            x += linear(_gelu(linear(norm(x, ffn), ffn, 0)), ffn, 1)
        return norm(x, "decoder")


def _attend(queries: Floats, keys_and_values: Floats, mask: Floats | None = None) -> Floats:
    def by_head(x: Floats) -> Floats:
        return x.reshape(len(x), -1, HEAD_WIDTH).swapaxes(0, 1)

    keys, values = np.hsplit(keys_and_values, 2)
    scores = by_head(queries * HEAD_WIDTH**-0.5) @ by_head(keys).swapaxes(1, 2)
    if mask is not None:
        scores += mask
    return (_softmax(scores) @ by_head(values)).swapaxes(0, 1).reshape(len(queries), -1)


def _softmax(x: Floats) -> Floats:
    """In place."""
    x -= x.max(axis=-1, keepdims=True)
    np.exp(np.maximum(x, -60, out=x), out=x)  # smaller numbers would be slow to multiply
    x /= x.sum(axis=-1, keepdims=True)
    return x


def _gelu(x: Floats) -> Floats:
    x *= 0.5 + 0.5 * np.tanh(x * (0.7978846 + 0.0356774 * x * x))
    return x
