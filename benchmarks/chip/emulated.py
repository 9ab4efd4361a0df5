"""The firmware's listening on CPython, with each viper function run as its Xtensa code."""

import builtins
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any
from unittest.mock import patch

from benchmarks.chip.mpy import viper_code
from benchmarks.chip.xtensa import Function


class EmulatedChip:
    def __init__(self) -> None:
        self.kernels: dict[str, Function] = {}
        self.buffers: dict[int, int] = {}  # the size of each that a kernel was given, by its id
        self._code: dict[str, list[bytes]] = {}

    def load(self, name: str) -> ModuleType:
        """Import a private copy of a module, and of the firmware that it imports."""
        micropython = SimpleNamespace(const=lambda value: value, viper=self._viper)
        with (
            patch.dict(sys.modules, micropython=micropython),
            patch.dict(vars(builtins), ptr8=None, ptr16=None, ptr32=None),
        ):
            for loaded in [each for each in sys.modules if each.startswith("roomtone_satellite")]:
                del sys.modules[loaded]
            return importlib.import_module(name)

    def _viper(self, function: Any) -> Callable[..., int | None]:
        source = function.__code__.co_filename
        if not self._code.get(source):
            self._code[source] = viper_code(Path(source))
        kernel = Function(self._code[source].pop(0), "return" in function.__annotations__)
        self.kernels[f"{Path(source).stem}.{function.__name__}"] = kernel

        def call(*arguments: Any) -> int | None:
            for buffer in arguments:
                if not isinstance(buffer, int):
                    self.buffers[id(buffer)] = memoryview(buffer).nbytes
            return kernel(*arguments)

        return call
