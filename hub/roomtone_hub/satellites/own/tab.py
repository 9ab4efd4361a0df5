"""The hub's end of the link to a browser tab (docs/reference/link.md).

A tab cancels its own echo but has no detectors. So it sends `overheard` as a board does, and the
hub says when that holds a voice or the wake word.
"""

import asyncio
from collections.abc import Callable
from typing import NoReturn

import numpy as np

from roomtone_hub.satellites.link import Channel
from roomtone_hub.satellites.own.echo_canceller import WORTH_TELLING
from roomtone_hub.satellites.own.link import PairedLink
from roomtone_hub.speech.engines import Engines, Vad
from roomtone_hub.turn.satellite import Cause, Microphone
from roomtone_models.vad import FRAME_SAMPLES
from roomtone_models.wake_word import WakeWord
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError

SPOTTING = "spotting"
TRANSCRIPT = "transcript"


class TabLink(PairedLink):
    kind = "tab"
    _vad: Vad  # made when the link runs

    def __init__(
        self, name: str, room: str, connection: Channel, hello: Event, engines: Engines
    ) -> None:
        loop = asyncio.get_running_loop()

        def new_detector() -> WakeWord:
            detector = engines.new_wake_word()
            loop.call_soon_threadsafe(self.send, Event(SPOTTING, {"wake_word": detector.phrase}))
            return detector

        hello.data["spot"] = "hub"
        super().__init__(name, room, connection, hello, new_detector)
        self._new_vad = engines.new_vad
        self._awaits_voice = False
        self._woken: Microphone | None = None  # it gathers audio until the tab opens for it

    async def run(self, begin_turn: Callable[[Microphone], None]) -> NoReturn:
        self._vad = await asyncio.to_thread(self._new_vad)
        await super().run(begin_turn)

    def stop_listening(self, microphone: Microphone, words: str) -> None:
        if words and microphone is self._microphone:
            self._send(TRANSCRIPT, text=words)
        super().stop_listening(microphone, words)

    async def _spot(self) -> None:
        await super()._spot()
        self._send(SPOTTING, fault=self.fault)

    def _on_wake(self, heard: Microphone) -> None:
        self._woken = heard
        super()._on_wake(heard)

    def _open(self, event: Event) -> Microphone:
        """The hub's own copy of a wake loses no word, however far behind the detector was."""
        opened, woken = super()._open(event), self._woken
        self._woken, self._awaits_voice = None, False
        if woken and opened.cause is Cause.WAKE_WORD:
            woken.noise_db, woken.loud_db = opened.noise_db, opened.loud_db
            opened = self._microphone = woken
        return opened

    def _on_other(self, event: Event) -> None:
        if event.type != link.OVERHEARD:
            return
        if len(event.payload) != 2 * FRAME_SAMPLES:
            raise ProtocolError(f"its {event.type} does not hold {FRAME_SAMPLES} samples")
        sound = np.frombuffer(event.payload, "<i2")
        if self._spotter and event.data.get("spot"):
            self._spotter.add(sound)
        if self.call_line and event.data.get("call"):
            self.call_line.on_sound(sound)
        if self._woken:
            self._woken.add(sound)
        awaited, self._awaits_voice = self._awaits_voice, bool(event.data.get("voice"))
        if self._awaits_voice:
            if not awaited:
                self._vad.reset()
            if (speech := self._vad.speech_probability(sound)) >= WORTH_TELLING:
                self._send(link.VOICE_HEARD, speech=round(speech, 2))
