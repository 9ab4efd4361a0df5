"""Reads a converted model. The kernels trust its sizes, so a damaged one must never load."""

import binascii
import json
import struct

MAGIC = b"RTWW"
VERSION = 1
_PREFIX = "<4sIII"  # magic, version, CRC-32 of all that follows, length of the JSON header
_CURE = "run `roomtone flash --wake-word NAME`"  # without that option, the file is kept


class ModelFile:
    def __init__(self, path: str) -> None:
        with open(path, "rb") as file:  # noqa: PTH123 (a board has no pathlib)
            data = memoryview(file.read())
        size = struct.calcsize(_PREFIX)
        if len(data) < size or bytes(data[:4]) != MAGIC:
            raise ValueError(f"{path} is not a converted wake word model: {_CURE}")
        _, version, checksum, header_size = struct.unpack_from(_PREFIX, data)
        if version != VERSION:
            raise ValueError(f"{path} has format {version}, and this needs {VERSION}: {_CURE}")
        if binascii.crc32(data[size:]) != checksum:
            raise ValueError(f"{path} is damaged: {_CURE}")
        self.header = json.loads(bytes(data[size : size + header_size]))
        self._tables = data[size + header_size :]

    def table(self, place: "list[int]") -> memoryview:
        start, size = place
        return self._tables[start : start + size]
