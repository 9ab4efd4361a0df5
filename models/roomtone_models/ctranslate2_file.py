"""Reading tensors straight from a CTranslate2 model.bin, which its library does not offer."""

import mmap
import struct
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = ("<f4", "i1", "<i2", "<i4", "<f2", "<u2")  # the last is bfloat16
_BFLOAT16 = np.dtype("<u2")


class ModelFile:
    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self.tensors: dict[str, NDArray[Any]] = {}
        self._number("I"), self._text(), self._number("I")  # the format, the kind, its revision
        for _ in range(self._number("I")):
            name = self._text()
            shape = [self._number("I") for _ in range(self._number("B"))]
            kind, size = _TYPES[self._number("B")], self._number("I")
            self.tensors[name] = np.ndarray(shape, kind, self._map, self._map.tell())
            self._map.seek(self._map.tell() + size)
        for _ in range(self._number("I")):
            alias = self._text()
            self.tensors[alias] = self.tensors[self._text()]

    def floats(self, name: str) -> NDArray[np.float32]:
        """A quantised tensor was multiplied by a scale, or by one for each row."""
        stored = self.tensors[name]
        if stored.dtype == _BFLOAT16:
            stored = (stored.astype(np.uint32) << 16).view(np.float32)
        scale = self.tensors.get(f"{name}_scale", np.float32(1))
        return np.asarray((stored.T / scale).T, np.float32)

    def _number(self, kind: str) -> int:
        return int(struct.unpack(f"<{kind}", self._map.read(struct.calcsize(kind)))[0])

    def _text(self) -> str:
        return self._map.read(self._number("H"))[:-1].decode()
