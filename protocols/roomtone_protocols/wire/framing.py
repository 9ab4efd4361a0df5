"""Wyoming's framing, with no I/O: a JSON line, then more JSON, then a payload.

The `wyoming` package has no limits on size, cannot tell a hang-up from bad JSON and does not run
on MicroPython, so both ends of every link use this instead.
"""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

MAX_HEADER_BYTES = 64 * 1024
MAX_DATA_BYTES = 1024 * 1024  # a speech server lists all its voices in one event
MAX_PAYLOAD_BYTES = 1024 * 1024


class ProtocolError(Exception):
    """The other side sent something that the protocol does not allow."""


class Event:
    def __init__(
        self, type: str, data: "dict[str, Any] | None" = None, payload: bytes = b""
    ) -> None:
        self.type = type
        self.data = data or {}
        self.payload = payload

    def __repr__(self) -> str:
        return f"Event({self.type!r}, {self.data!r}, <{len(self.payload)} bytes>)"


def encode(event: Event) -> bytes:
    header: dict[str, Any] = {"type": event.type}
    data = json.dumps(event.data).encode() if event.data else b""
    if data:
        header["data_length"] = len(data)
    if event.payload:
        header["payload_length"] = len(event.payload)
    return json.dumps(header).encode() + b"\n" + data + event.payload


class Decoder:
    """Turns a stream of bytes, split anywhere, into events."""

    def __init__(self) -> None:
        self._buffer = bytearray()
        self._event: Event | None = None  # its header has been read; its body has not
        self._data_length = 0
        self._body_length = 0

    @property
    def mid_frame(self) -> bool:
        return bool(self._buffer) or self._event is not None

    def feed(self, received: bytes) -> "Iterator[Event]":
        self._buffer.extend(received)
        while True:
            event = self._event = self._event or self._read_header()
            if event is None or len(self._buffer) < self._body_length:
                return
            body = self._take(self._body_length)
            if self._data_length:
                event.data.update(_json_object(body[: self._data_length]))
            event.payload = body[self._data_length :]
            self._event = None
            yield event

    def _read_header(self) -> "Event | None":
        end = self._buffer.find(b"\n")
        if (end if end >= 0 else len(self._buffer)) > MAX_HEADER_BYTES:
            raise ProtocolError(f"a frame's header is longer than {MAX_HEADER_BYTES} bytes")
        if end < 0:
            return None
        header = _json_object(self._take(end + 1))
        kind, data = header.get("type"), header.get("data") or {}
        if not isinstance(kind, str) or not isinstance(data, dict):
            raise ProtocolError("a frame has no type, or data that is not an object")
        self._data_length = _length(header, "data_length", MAX_DATA_BYTES)
        self._body_length = self._data_length + _length(header, "payload_length", MAX_PAYLOAD_BYTES)
        return Event(kind, data)

    def _take(self, count: int) -> bytes:
        taken = bytes(memoryview(self._buffer)[:count])
        self._buffer[:count] = b""  # MicroPython has no `del` for slices
        return taken


def _json_object(text: bytes) -> "dict[str, Any]":
    try:
        value = json.loads(text)
    except (ValueError, RuntimeError):  # the latter: nested too deeply
        value = None
    if not isinstance(value, dict):
        raise ProtocolError(f"a frame is not a JSON object; it starts {text[:24]!r}")
    return value


def _length(header: "dict[str, Any]", key: str, limit: int) -> int:
    length = header.get(key) or 0
    if not isinstance(length, int) or not 0 <= length <= limit:
        raise ProtocolError(f"a frame's {key} is {repr(length)[:24]}; it must be 0 to {limit}")
    return length
