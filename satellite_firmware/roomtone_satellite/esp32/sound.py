"""Microphone and speaker in step: one block goes out for each that comes in.

Both run from one crystal, so the echo's delay holds still, as the hub's canceller needs it to.
"""

import asyncio

from roomtone_satellite.esp32 import parts
from roomtone_satellite.esp32.dsp import Conditioner
from roomtone_satellite.esp32.timing import BLOCK_BYTES, SPEAKER_LEAD_BLOCKS

BACKLOG_BLOCKS = 32


class Sound:
    def __init__(self, pins: "dict[str, int]", gain_db: float) -> None:
        self._conditioner = Conditioner(gain_db)
        self._raw = memoryview(bytearray(2 * BLOCK_BYTES))
        self._raw_count = 0
        self._blocks = [bytearray(BLOCK_BYTES) for _ in range(BACKLOG_BLOCKS)]
        self._oldest = self._waiting = 0
        self._started = False
        self._speaker = parts.speaker(pins)
        self._microphone = parts.microphone(pins)
        self._reader = asyncio.StreamReader(self._microphone)

    @property
    def late(self) -> bool:
        """The latest block's turn at the speaker has passed, so nothing may be played for it."""
        return self._waiting >= SPEAKER_LEAD_BLOCKS

    @property
    def blocks_ahead(self) -> int:
        """How many the speaker has yet to play before the next one."""
        return SPEAKER_LEAD_BLOCKS - self._waiting - 1

    async def record(self) -> bytearray:
        """Return the microphone's next block, which is the caller's until the next call."""
        if self._waiting:
            await asyncio.sleep(0)
        while not self._waiting:
            # Once it has been awaited, the driver never blocks: it gives what it has.
            self._took(await self._reader.readinto(self._raw[self._raw_count :]))
        while self._waiting < BACKLOG_BLOCKS:
            if not self._took(self._microphone.readinto(self._raw[self._raw_count :])):
                break
        block = self._blocks[self._oldest]
        self._oldest = (self._oldest + 1) % BACKLOG_BLOCKS
        self._waiting -= 1
        return block

    def play(self, block: "bytearray | memoryview") -> None:
        if not self._started:
            self._started = True
            self._speaker.write(bytes(self.blocks_ahead * BLOCK_BYTES))
        self._speaker.write(block)

    def close(self) -> None:
        self._microphone.deinit()
        self._speaker.deinit()

    def _took(self, count: "int | None") -> bool:
        self._raw_count += count or 0
        if self._raw_count == len(self._raw):
            block = self._blocks[(self._oldest + self._waiting) % BACKLOG_BLOCKS]
            self._conditioner.convert(self._raw, block)
            self._raw_count = 0
            self._waiting += 1
        return bool(count)
