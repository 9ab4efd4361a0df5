"""Which of some groups of example sentences a new sentence is most like.

It is kernel ridge regression. Two sentences are alike by their embeddings and, as those barely
tell "on" from "off", by the words that they share. Far from every example, all scores are near 0.
"""

import hashlib
import json
import logging
import math
import zipfile
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile

import numpy as np

from roomtone_hub.language.embedder import Embedder, Floats
from roomtone_hub.support.words import split_words
from roomtone_models.memory import release_freed_memory

log = logging.getLogger(__name__)


SHARPNESS = 1.5  # how fast likeness falls as embeddings part
WORDS_WEIGHT = 0.3
RIDGE = 0.1


class Classifier:
    """Learning takes seconds, so its result is kept beside the model until the examples change."""

    def __init__(
        self, embedder: Embedder, groups: Sequence[Sequence[str]], name: str = "examples"
    ) -> None:
        self._embedder, self._file = embedder, embedder.folder / f"{name}.npz"
        texts = [text for group in groups for text in group]
        self._words = _SharedWords(texts)
        recipe = json.dumps([groups, SHARPNESS, WORDS_WEIGHT, RIDGE])
        digest = hashlib.sha256(recipe.encode()).hexdigest()
        kept = _load(self._file)
        if str(kept.get("digest")) == digest:
            self._vectors, self._weights = kept["vectors"], kept["weights"]
        else:
            log.info("Learning %d example sentences", len(texts))
            known: dict[str, Floats] = {}
            for any_kept in map(_load, embedder.folder.glob("*.npz")):  # they share examples
                known |= zip(any_kept.get("texts", ()), any_kept.get("vectors", ()), strict=True)
            self._vectors = np.stack([known[t] if t in known else embedder.embed(t) for t in texts])
            self._weights = self._fit(texts, [len(group) for group in groups])
            self._keep(digest, texts)
        release_freed_memory()

    def scores(self, text: str) -> list[float]:
        """One for each group: about 1 for one of its own examples, and 0 for nothing like them."""
        likeness = self._likeness(text, _embedded(self._embedder, text))
        return list(map(float, np.einsum("e,eg->g", likeness, self._weights)))

    def _likeness(self, text: str, vector: Floats) -> Floats:
        # Unlike @, einsum wakes no pool of threads that would then spin against Whisper's.
        cosines = np.einsum("ed,d->e", self._vectors, vector)
        likeness: Floats = np.exp(SHARPNESS * (cosines - 1)) + WORDS_WEIGHT * self._words.of(text)
        return likeness

    def _fit(self, texts: Sequence[str], sizes: Sequence[int]) -> Floats:
        kernel = np.empty((len(texts), len(texts)), np.float32)
        for row, text in enumerate(texts):
            kernel[row] = self._likeness(text, self._vectors[row])
            kernel[row, row] += RIDGE
        wanted = np.repeat(np.eye(len(sizes), dtype=np.float32), sizes, axis=0)
        return np.linalg.solve(kernel, wanted).astype(np.float32)

    def _keep(self, digest: str, texts: Sequence[str]) -> None:
        folder = self._embedder.folder
        try:
            with NamedTemporaryFile(dir=folder, delete=False) as file:
                np.savez(
                    file, digest=digest, texts=texts, vectors=self._vectors, weights=self._weights
                )
            Path(file.name).replace(self._file)
        except OSError as error:
            log.warning("Each start will be slower, as %s cannot be written: %s", folder, error)


class _SharedWords:
    """The cosine between a sentence's words and each example's, where rare words count most."""

    def __init__(self, texts: Sequence[str]) -> None:
        rows: dict[str, list[int]] = {}
        for row, text in enumerate(texts):
            for word in set(split_words(text)):
                rows.setdefault(word, []).append(row)
        self._rows = {word: np.array(found) for word, found in rows.items()}
        self._squares = np.zeros(len(texts), np.float32)
        for word, found in self._rows.items():
            self._squares[found] += self._weight(word)

    def of(self, text: str) -> Floats:
        words = set(split_words(text))
        shared = np.zeros_like(self._squares)
        for word in words & self._rows.keys():
            shared[self._rows[word]] += self._weight(word)
        lengths: Floats = np.sqrt(self._squares * (sum(map(self._weight, words)) or 1))
        return shared / lengths

    def _weight(self, word: str) -> float:
        return 1 + math.log(len(self._squares) / (1 + len(self._rows.get(word, ()))))


@lru_cache(maxsize=2)
def _embedded(embedder: Embedder, text: str) -> Floats:
    """Two classifiers may be asked about one request."""
    return embedder.embed(text)


def _load(path: Path) -> dict[str, Floats]:
    try:
        with path.open("rb") as file:
            return dict(np.load(file))
    except (OSError, ValueError, EOFError, zipfile.BadZipFile):  # it can all be worked out again
        return {}
