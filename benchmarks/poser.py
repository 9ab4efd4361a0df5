"""The real satellite's core, link and dialler, with a script in place of its detectors.

It is light enough to run by the dozen, as it works only while there is something to hear or play.
Its microphone hears nothing of its loudspeaker, as if its echo canceller were perfect.
"""

import asyncio
import time
from collections import deque
from collections.abc import Callable

import numpy as np

from roomtone_models.audio import RATE, Samples, level_db
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event
from roomtone_satellite.core.hub_link import HubLink
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.core.states import ENGAGED, IDLE
from roomtone_satellite.linux.dialler import dialler_for
from roomtone_satellite.linux.identity import Identity
from roomtone_satellite.linux.mixing import mix

BLOCK_S = 0.02
BLOCK = round(RATE * BLOCK_S)
BEFORE_WAKE = 4 * RATE  # samples: the pre-roll, and enough to learn the room's level from
AUDIBLE = 328  # -40 dBFS
NOISE = np.random.default_rng(0).normal(0, 33, BEFORE_WAKE).astype(np.int16)  # -60 dBFS


class Poser(Satellite):
    def __init__(self, wake_word: str, on_words: Callable[[str], None]) -> None:
        """`on_words` gets the text of each reply, at its first audible block."""
        super().__init__(wake_word, 0.5, RATE, mix)
        self.music_peak = 0  # of the last block
        self._on_words = on_words
        self._unheard: str | None = None
        self._talk: deque[Samples] = deque()
        self._stirred = asyncio.Event()
        self._music_until = 0.0

    @property
    def busy(self) -> bool:
        return self.state in ENGAGED or self.player.reply is not None

    async def run(self, identity: Identity, discovery: bool, log: Callable[[str], None]) -> None:
        await asyncio.gather(
            HubLink(self, dialler_for(identity, discovery), log).run(), self._keep_pace()
        )

    def wake(self, wake_word: Samples, command: Samples) -> None:
        """The wake word has just been said, and the command follows in real time."""
        *before, last = _blocks(np.concatenate([NOISE, wake_word])[-BEFORE_WAKE:])
        self.player.chime(b"")
        for block in before:
            self._hear(block)
        self._hear(last, wake_score=1)
        self._talk = deque(_blocks(command))
        self._stirred.set()

    def receive(self, event: Event) -> None:
        super().receive(event)
        if event.type == link.AUDIO_START:
            self._unheard = event.data["text"]
            self._stirred.set()
        elif event.type == link.CALL:
            self._stirred.set()
        elif event.type == link.MUSIC_CHUNK:
            self._music_until = time.monotonic() + 2 * link.MUSIC_LEAD_MS / 1000
            self._stirred.set()

    def _has_work(self) -> bool:
        return bool(self._talk) or self.state != IDLE or self.busy or self.call.is_under_way

    async def _keep_pace(self) -> None:
        noise = deque(_blocks(NOISE))
        while await self._stirred.wait():
            due = time.monotonic()
            while self._has_work() or due < self._music_until:
                due += BLOCK_S
                await asyncio.sleep(due - time.monotonic())
                noise.rotate()
                self._hear(self._talk.popleft() if self._talk else noise[0])
                self._play(late_s=time.monotonic() - due)
            self._stirred.clear()

    def _hear(self, block: Samples, wake_score: float = 0) -> None:
        self.hear(block.tobytes(), round(level_db(block)), wake_score, speech=0)

    def _play(self, late_s: float) -> None:
        speech, music = np.zeros((2, BLOCK), np.int16)
        self.player.fill(speech.data.cast("B"))
        # A sound card's buffer would hide this process's lateness.
        self.add_music(music.data.cast("B"), -round(1e6 * late_s))
        self.music_peak = int(music.max())
        if self._unheard is not None and not self.player.chimed and speech.max() > AUDIBLE:
            words, self._unheard = self._unheard, None
            self._on_words(words)


def _blocks(samples: Samples) -> list[Samples]:
    return list(np.pad(samples, (0, -len(samples) % BLOCK)).reshape(-1, BLOCK))
