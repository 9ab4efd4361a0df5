"""The link's events as MQTT messages (docs/reference/mqtt.md).

MQTT has no connection between two clients, so each message starts with a session and a count.
The session tells a late message from a current one, and the count shows that one was lost.
"""

import binascii
import hashlib
import struct

from roomtone_protocols.wire.framing import ProtocolError

DEFAULT_PORT = 8883
STATUS = "roomtone/status"  # the hub's own, retained
ONLINE, OFFLINE = b"online", b"offline"

LOGIN_PREFIX = "satellite-"
SESSION_BYTES = 6
_HEADER_BYTES = SESSION_BYTES + 4
_COUNTS = 1 << 29  # stays a small integer on a board


def login_for(credential: str) -> str:
    """The user name that goes with a key, or with an invitation's secret, as the password."""
    return login_for_hash(binascii.hexlify(hashlib.sha256(credential.encode()).digest()).decode())


def login_for_hash(digest: str) -> str:
    return LOGIN_PREFIX + digest[:24]


def to_hub(login: str) -> str:
    return f"roomtone/link/{login}/up"


def from_hub(login: str) -> str:
    return f"roomtone/link/{login}/down"


def opens_session(message: bytes) -> bool:
    return len(message) > _HEADER_BYTES and not any(message[SESSION_BYTES:_HEADER_BYTES])


def is_goodbye(message: bytes) -> bool:
    return len(message) <= SESSION_BYTES


class Session:
    """One end of one connection. Its id, with nothing after it, is the message that hangs up."""

    def __init__(self, id: bytes) -> None:
        self.id = id
        self._sent = self._received = 0

    def wrap(self, frame: bytes) -> bytes:
        header = self.id + struct.pack(">I", self._sent)
        self._sent = self._sent % _COUNTS + 1  # only the first is 0
        return header + frame

    def owns(self, message: bytes) -> bool:
        return message[:SESSION_BYTES] == self.id

    def unwrap(self, message: bytes) -> bytes:
        if message[SESSION_BYTES:_HEADER_BYTES] != struct.pack(">I", self._received):
            raise ProtocolError("the broker lost a message")
        self._received = self._received % _COUNTS + 1
        return message[_HEADER_BYTES:]
