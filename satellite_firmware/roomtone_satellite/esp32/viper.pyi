"""The pointer types that are built into viper functions, declared for the type checker.

They are `Any` because a caller passes a buffer where the function's annotation says pointer.
"""

from typing import Any, TypeAlias

Bytes: TypeAlias = bytes | bytearray | memoryview

ptr8: Any
ptr16: Any
ptr32: Any
