"""How likely each of some sentences is to be what Whisper heard.

The sentences go through Whisper's decoder in one pass, as a tree: the prompt, the audio's keys and
values, and the words that sentences open with in common are worked out once. CTranslate2 can only
score them one by one, so this is numpy, on the weights in CTranslate2's own file.
"""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from roomtone_models.ctranslate2_file import ModelFile

Floats = NDArray[np.float32]
# Tokens that count as the same, such as " Lamp" and " lamp". The sentence goes on from the first.
Choice = tuple[int, ...]

HEAD_WIDTH = 64  # in every size of Whisper
# Tokens are numbered from the most common. A rarer one matters only if it may have been said.
COMMON_TOKENS = 6000
_EMBEDDINGS = "decoder/embeddings/weight"


class SentenceScorer:
    def __init__(self, folder: Path) -> None:
        self._file = ModelFile(folder / "model.bin")
        names = (name.split("/") for name in self._file.tensors)
        layers = {parts[1] for parts in names if parts[0] == "decoder" and "ffn" in parts}
        self._layers = [f"decoder/layer_{number}" for number in range(len(layers))]
        self.size = len(layers) * self._file.tensors[_EMBEDDINGS].shape[1] ** 2

    def log_probabilities(
        self,
        encoded: Floats,
        prompt: Sequence[int],
        sentences: Sequence[Sequence[Choice]],
        plausible: Collection[int],
    ) -> list[Floats]:
        """Return that of each sentence's tokens. `plausible` has those that Whisper considered."""
        tokens, parents = list(prompt), list(range(-1, len(prompt) - 1))
        children: dict[tuple[int, int], int] = {}
        paths = []
        for sentence in sentences:
            path = [len(prompt) - 1]
            for token, *_ in sentence[:-1]:
                if (path[-1], token) not in children:
                    children[path[-1], token] = len(tokens)
                    tokens.append(token)
                    parents.append(path[-1])
                path.append(children[path[-1], token])
            paths.append(path)

        wanted = (token for sentence in sentences for choice in sentence for token in choice)
        shortlist = np.union1d(np.arange(COMMON_TOKENS), [*plausible, *wanted])
        first = len(prompt) - 1
        states = self._decode(encoded, tokens, parents)[first:]
        logits = states @ self._file.floats(_EMBEDDINGS, shortlist).T
        probabilities = _softmax(logits / self._file.scale(_EMBEDDINGS, shortlist))
        self._file.release()

        def along(path: Iterable[int], sentence: Iterable[Choice]) -> Floats:
            shares = [
                probabilities[node - first, np.searchsorted(shortlist, choice)].sum()
                for node, choice in zip(path, sentence, strict=True)
            ]
            return np.log(np.maximum(shares, 1e-30, dtype=np.float32))

        return list(map(along, paths, sentences))

    def _decode(self, encoded: Floats, tokens: list[int], parents: list[int]) -> Floats:
        sees = np.eye(len(tokens), dtype=bool)
        for node, parent in enumerate(parents[1:], start=1):
            sees[node] |= sees[parent]
        mask = np.where(sees, 0, -1e9).astype(np.float32)
        file = self._file
        x = file.floats(_EMBEDDINGS, tokens) / file.scale(_EMBEDDINGS, tokens).reshape(-1, 1)
        x += file.floats("decoder/position_encodings/encodings", sees.sum(axis=1) - 1)
        for layer in self._layers:
            own, cross, ffn = (f"{layer}/{part}" for part in ("self_attention", "attention", "ffn"))
            queries, keys, values = np.hsplit(self._linear(self._norm(x, own), own, 0), 3)
            x += self._linear(_attend(queries, keys, values, mask), own, 1)
            queries = self._linear(self._norm(x, cross), cross, 0)
            keys, values = np.hsplit(self._linear(encoded, cross, 1), 2)
            x += self._linear(_attend(queries, keys, values), cross, 2)
            x += self._linear(_gelu(self._linear(self._norm(x, ffn), ffn, 0)), ffn, 1)
            file.release()
        return self._norm(x, "decoder")

    def _linear(self, x: Floats, block: str, number: int) -> Floats:
        name = f"{block}/linear_{number}"
        product = x @ self._file.floats(f"{name}/weight").T
        product /= self._file.scale(f"{name}/weight")
        product += self._file.floats(f"{name}/bias")
        return product

    def _norm(self, x: Floats, block: str) -> Floats:
        gamma, beta = (self._file.floats(f"{block}/layer_norm/{one}") for one in ("gamma", "beta"))
        x = x - x.mean(axis=1, keepdims=True)
        x /= np.sqrt(np.square(x).mean(axis=1, keepdims=True) + 1e-5)
        normed: Floats = x * gamma + beta
        return normed


def _attend(queries: Floats, keys: Floats, values: Floats, mask: Floats | None = None) -> Floats:
    def by_head(x: Floats) -> Floats:
        return x.reshape(len(x), -1, HEAD_WIDTH).swapaxes(0, 1)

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
