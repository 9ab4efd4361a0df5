"""The core with a scripted board and hub around it. MicroPython imports this too."""

import struct

from roomtone_protocols.wire.framing import Decoder, Event, encode
from roomtone_satellite.core.satellite import Satellite

BLOCK_MS = 20
ROOM_DB = -60


def counting(ms, start=0):
    """Audio in which every sample says which millisecond it is from, and none is zero."""
    return b"".join(struct.pack("<h", 1 + at % 30_000) * 16 for at in range(start, start + ms))


class Bench:
    def __init__(self, connected=True):
        self.satellite = Satellite("hey jarvis", 0.9, 16_000)
        self.sent = []
        self.now = 0
        self.speaker = []
        self._decoder = Decoder()
        if connected:
            self.satellite.link_up(self._over_the_wire)
        self.wait(2000)
        self.sent.clear()

    def _over_the_wire(self, event):
        self.sent.extend(self._decoder.feed(encode(event)))

    def wait(self, ms, level=ROOM_DB, score=0, speech=0):
        """Return what the speaker played meanwhile."""
        first, block = len(self.speaker), bytearray(32 * BLOCK_MS)
        for _ in range(ms // BLOCK_MS):
            self.satellite.hear(counting(BLOCK_MS, self.now), level, score, speech)
            self.satellite.player.fill(memoryview(block))
            self.speaker.append(bytes(block) if any(block) else b"")
            self.now += BLOCK_MS
        return b"".join(self.speaker[first:])

    def wake(self):
        self.wait(BLOCK_MS, score=1)

    def doubt(self):
        return self.wait(BLOCK_MS, score=0.5) + self.wait(200)

    def talk(self, ms=100, level=-25):
        return self.wait(ms, level, speech=1)

    def hub(self, kind, payload=b"", **fields):
        self.satellite.receive(Event(kind, fields, payload))

    def reply(self, ms, number=1, whole=True, **fields):
        self.hub("audio-start", reply=number, **fields)
        self.hub("audio-chunk", counting(ms), reply=number)
        if whole:
            self.hub("audio-stop", reply=number)

    def fields(self, kind):
        return [event.data for event in self.sent if event.type == kind]

    def story(self):
        noise = ("audio-chunk", "position", "status")
        return [e.data.get("cause", e.type) for e in self.sent if e.type not in noise]

    def uploaded(self):
        return b"".join(event.payload for event in self.sent)

    @property
    def light(self):
        return self.satellite.light
