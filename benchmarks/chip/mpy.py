"""The Xtensa machine code of a module's viper functions, as mpy-cross compiles it for a board."""

import io
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mpy_cross

_HEADER = b"M\x06"
_BYTECODE, _VIPER = 0, 2
_FIRST_SIZED_OBJECT, _STRINGS, _TUPLE = 5, (5, 6), 10


def viper_code(source: Path) -> list[bytes]:
    """Return each function's code, in the order of the source."""
    with tempfile.TemporaryDirectory() as folder:
        compiled = Path(folder) / "module.mpy"
        command = [mpy_cross.mpy_cross, "-march=xtensawin", "-o", compiled, source]
        subprocess.run(command, check=True)
        file = io.BytesIO(compiled.read_bytes())
    if not file.read(4).startswith(_HEADER):
        raise ValueError("this mpy-cross writes a format other than version 6")
    names, objects = _number(file), _number(file)
    for _ in range(names):
        size, is_built_in = divmod(_number(file), 2)
        file.read(0 if is_built_in else size + 1)
    for _ in range(objects):
        _skip_object(file)
    return list(_functions(file))


def _number(file: io.BytesIO) -> int:
    value = 0
    while (byte := file.read(1)[0]) & 0x80:
        value = value << 7 | byte & 0x7F
    return value << 7 | byte


def _skip_object(file: io.BytesIO) -> None:
    kind = file.read(1)[0]
    if kind == _TUPLE:
        for _ in range(_number(file)):
            _skip_object(file)
    elif kind >= _FIRST_SIZED_OBJECT:
        file.read(_number(file) + (kind in _STRINGS))


def _functions(file: io.BytesIO) -> Iterator[bytes]:
    prefix = _number(file)
    kind, has_children, code = prefix & 3, prefix & 4, file.read(prefix >> 3)
    if kind == _VIPER:
        _number(file)  # its scope's flags
        yield code
    elif kind != _BYTECODE:
        raise ValueError("only bytecode and viper functions can be read")
    for _ in range(_number(file) if has_children else 0):
        yield from _functions(file)
