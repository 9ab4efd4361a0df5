"""Reading tensors straight from a CTranslate2 model.bin, which its library does not offer."""

import mmap
import struct
import threading
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = ("<f4", "i1", "<i2", "<i4", "<f2", "<u2")  # the last is bfloat16
_BFLOAT16 = np.dtype("<u2")
KEPT_FOR_S = 1.0


class ModelFile:
    """The file is mapped, so a tensor takes memory only from its use until `release`."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._map = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        self._timer = threading.Timer(0, self.release)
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
        self.release()

    def floats(self, name: str, rows: Any = ...) -> NDArray[np.float32]:
        """As they are stored, without a quantised matrix's scale."""
        stored = self.tensors[name][rows]
        if stored.dtype == _BFLOAT16:
            return (stored.astype(np.uint32) << 16).view(np.float32)  # type: ignore[no-any-return]
        return np.array(stored, np.float32)

    def scale(self, name: str, rows: Any = ...) -> NDArray[np.float32]:
        """What each of a matrix's rows was multiplied by to quantise it."""
        scale = self.tensors.get(f"{name}_scale", np.ones((), np.float32))
        return np.array(scale[rows] if scale.ndim else scale, np.float32)

    def release(self) -> None:
        self._map.madvise(mmap.MADV_DONTNEED)

    def release_soon(self) -> None:
        """Mapping the pages anew for each of many uses would take as long as the uses."""
        if not self._timer.is_alive():
            self._timer = threading.Timer(KEPT_FOR_S, self.release)
            self._timer.daemon = True
            self._timer.start()

    def _number(self, kind: str) -> int:
        return int(struct.unpack(f"<{kind}", self._map.read(struct.calcsize(kind)))[0])

    def _text(self) -> str:
        return self._map.read(self._number("H"))[:-1].decode()
