"""Asking for the hub's address by mDNS. MicroPython's own look-up would stop the audio for 5 s."""

import asyncio
import socket
import struct

MDNS = ("224.0.0.251", 5353)
WAIT_MS, LOOK_EVERY_MS = 1000, 50
_HEADER_BYTES = 12
_ADDRESS, _INTERNET = 1, 1  # a record's type and class


async def find_hub(fingerprint: str) -> "list[str]":
    """Anyone may answer, so only the certificate tells whether an address is the hub's."""
    name = f"roomtone-{fingerprint[:12]}".encode()
    question = bytes([len(name)]) + name + b"\x05local\0" + struct.pack(">HH", _ADDRESS, _INTERNET)
    asker = socket.socket(socket.AF_INET, socket.SOCK_DGRAM)
    try:
        asker.setblocking(False)
        # A question from any port but 5353 is answered straight to that port.
        query = struct.pack(">6H", 0, 0, 1, 0, 0, 0) + question
        asker.sendto(query, socket.getaddrinfo(*MDNS)[0][-1])
        for _ in range(WAIT_MS // LOOK_EVERY_MS):
            await asyncio.sleep(LOOK_EVERY_MS / 1000)
            try:
                return addresses_in(asker.recv(1024))
            except (OSError, ValueError, IndexError):  # nothing yet, or nonsense
                continue
        return []
    finally:
        asker.close()


def addresses_in(answer: bytes) -> "list[str]":
    questions, records = struct.unpack_from(">HH", answer, 4)
    at, found = _HEADER_BYTES, []
    for _ in range(questions):
        at = _after_name(answer, at) + 4
    for _ in range(records):
        at = _after_name(answer, at) + 10
        kind, _, _, length = struct.unpack_from(">HHIH", answer, at - 10)
        if kind == _ADDRESS and length == 4:
            found.append(".".join(str(answer[at + n]) for n in range(4)))
        at += length
    return found


def _after_name(message: bytes, at: int) -> int:
    while 0 < message[at] < 0xC0:
        at += 1 + message[at]
    return at + (2 if message[at] else 1)  # it ends in a pointer, or in an empty label
