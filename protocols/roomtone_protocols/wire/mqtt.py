"""As much of MQTT 3.1.1 as a satellite needs, with no I/O: a clean session, at QoS 0.

A packet is an `Event` named for its type, so that a board's channel carries either framing.
"""

import struct

from roomtone_protocols.wire.framing import Event, ProtocolError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

MAX_PACKET_BYTES = 256 * 1024
KEEP_ALIVE_S = 15  # the link's own pings are traffic enough, so no PINGREQ is ever due

CONNECT, CONNACK, PUBLISH, SUBSCRIBE, SUBACK = "connect", "connack", "publish", "sub", "suback"
ACCEPTED = 0
NOT_AUTHORISED = (4, 5)

_FIRST_BYTES = {CONNECT: 0x10, PUBLISH: 0x30, SUBSCRIBE: 0x82}
_TYPES = {0x20: CONNACK, 0x30: PUBLISH, 0x31: PUBLISH, 0x90: SUBACK}  # 0x31 is retained
_LOGIN_WILL_AND_CLEAN_SESSION = 0xC6


def connect(login: str, password: str, will_topic: str, will: bytes) -> Event:
    head = _field(b"MQTT") + struct.pack(">BBH", 4, _LOGIN_WILL_AND_CLEAN_SESSION, KEEP_ALIVE_S)
    fields = (login.encode(), will_topic.encode(), will, login.encode(), password.encode())
    return Event(CONNECT, None, head + b"".join(_field(each) for each in fields))


def subscribe(*topics: str) -> Event:
    filters = b"".join(_field(topic.encode()) + b"\0" for topic in topics)
    return Event(SUBSCRIBE, None, b"\0\1" + filters)


def publish(topic: str, payload: bytes) -> Event:
    return Event(PUBLISH, None, _field(topic.encode()) + payload)


def published(packet: Event) -> "tuple[bytes, bytes]":
    """Return the topic and the payload."""
    end = 2 + int.from_bytes(packet.payload[:2], "big")
    return packet.payload[2:end], packet.payload[end:]


def encode(packet: Event) -> bytes:
    head, length = bytearray([_FIRST_BYTES[packet.type]]), len(packet.payload)
    while length > 0x7F:
        head.append(0x80 | length & 0x7F)
        length >>= 7
    head.append(length)
    return bytes(head) + packet.payload


class Decoder:
    """Turns a stream of bytes, split anywhere, into packets."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    @property
    def mid_frame(self) -> bool:
        return bool(self._buffer)

    def feed(self, received: bytes) -> "Iterator[Event]":
        self._buffer.extend(received)
        while (body := self._body()) and body[1] <= len(self._buffer):
            kind = _TYPES.get(self._buffer[0])
            if kind is None:
                raise ProtocolError("the broker sent a packet that was not asked for")
            packet = Event(kind, None, bytes(memoryview(self._buffer)[body[0] : body[1]]))
            self._buffer[: body[1]] = b""  # MicroPython has no `del` for slices
            yield packet

    def _body(self) -> "tuple[int, int] | None":
        """Where the first packet's body starts and ends, once its length is known."""
        length = 0
        for at in range(1, len(self._buffer)):
            length |= (self._buffer[at] & 0x7F) << 7 * (at - 1)
            if length > MAX_PACKET_BYTES or at > 4:
                raise ProtocolError(f"a packet is longer than {MAX_PACKET_BYTES} bytes")
            if self._buffer[at] < 0x80:
                return at + 1, at + 1 + length
        return None


def _field(value: bytes) -> bytes:
    return struct.pack(">H", len(value)) + value
