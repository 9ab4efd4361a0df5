"""What the hub needs of a model that tells people apart by their voices."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Speech = NDArray[np.int16]  # 16 kHz, with its pauses taken out


class TalkerModel(Protocol):
    """Its calls are slow, and any thread may make them."""

    name: str  # a voiceprint means nothing to any other model

    def voiceprint(self, speech: Speech) -> bytes | None:
        """None if there is too little of it."""

    def identify(
        self, speech: Speech, voiceprints: Sequence[tuple[str, bytes]], expected: str | None = None
    ) -> str | None:
        """The name that goes with the voice, if that is sure. The `expected` one needs less."""
