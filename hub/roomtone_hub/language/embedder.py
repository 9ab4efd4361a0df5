"""Models that turn text into a vector of its meaning."""

from collections.abc import Hashable
from pathlib import Path
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Embedder(Hashable, Protocol):
    folder: Path

    def embed(self, text: str) -> Floats: ...


class Retriever(Protocol):
    """A model that embeds a question in one way, and what may answer it in another."""

    folder: Path

    def embed(self, text: str, is_query: bool) -> Floats: ...
