"""The hub's end of the link to an ESPHome voice device.

The device works in runs, and only it can start one. It waits for ever for the hub to end a run,
so every path through here does.
"""

import asyncio
import contextlib
import math
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from enum import Enum, auto
from typing import NoReturn

import aioesphomeapi as api
import numpy as np

from roomtone_hub.home.speakers import TimerChange
from roomtone_hub.music.room_playback import Obstacle, Output
from roomtone_hub.satellites.dialler import until_one_fails
from roomtone_hub.satellites.esphome.device import EsphomeDevice, Event, Feature, shown
from roomtone_hub.satellites.esphome.outputs import MediaPlayer, Speaker
from roomtone_hub.satellites.esphome.sensors import EsphomeSensors
from roomtone_hub.satellites.esphome.timers import EsphomeTimers
from roomtone_hub.satellites.pacing import unbroken
from roomtone_hub.satellites.wake_spotter import WakeSpotter
from roomtone_hub.satellites.wyoming.link import spoken_wake_word
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.turn.satellite import Afterwards, Cause, Line, Microphone
from roomtone_models.audio import Audio
from roomtone_protocols.wire.framing import ProtocolError

RUN_STARTS_WITHIN_S = 3  # of the end of a line, on a device that is to listen again
REPEAT_READINGS_EVERY_S = 60  # a device sends some only when they change


class _Run(Enum):
    NONE = auto()
    AWAITING_WAKE_WORD = auto()
    LISTENING = auto()
    THINKING = auto()
    CALLED_OFF = auto()  # at the device, while the hub was thinking


class EsphomeLink:
    kind = "esphome"
    muted = False
    fault: str | None = None
    music: Output | Obstacle = Obstacle.SPEECH_ONLY

    def __init__(
        self,
        name: str,
        room: str,
        device: EsphomeDevice,
        output: Speaker | MediaPlayer | None,
        timers: EsphomeTimers,
        spotter: WakeSpotter,
    ) -> None:
        self.name, self.room = name, room
        self.on_reading: Callable[[object, object], None] = lambda _quantity, _value: None
        self._device, self._output, self._timers, self._spotter = device, output, timers, spotter
        self._sensors = EsphomeSensors(device.entities)
        self._run = _Run.NONE
        self._run_changed = asyncio.Event()
        self._microphone: Microphone | None = None
        self._always_streams = False
        self._answer_expected_until = -math.inf
        self._clock = asyncio.get_running_loop().time

    @property
    def has_speaker(self) -> bool:
        """Whether it can make a sound unasked, if only its own ring."""
        if isinstance(self._output, MediaPlayer) or (self._output and self._always_streams):
            return True
        return bool(self._device.features & Feature.TIMERS)

    async def greet(self) -> None:
        on_played = self._output.fell_silent if self._output else lambda: None
        await self._device.subscribe(
            self._on_start, self._on_audio, self._on_stop, on_played, self._on_state
        )
        self._timers.clear_leftovers()

    async def run(self, begin_turn: Callable[[Microphone], None]) -> NoReturn:
        self._begin_turn = begin_turn
        await until_one_fails(
            self._device.handle_messages(), self._spotter.run(self._spotted), self._keep_reporting()
        )

    def confirm_wake(self, microphone: Microphone) -> None:
        """It never has doubts."""

    def speech_began(self, microphone: Microphone) -> None:
        if microphone is self._microphone:
            self._device.tell(Event.VOICE_ASSISTANT_STT_VAD_START)

    def stop_listening(self, microphone: Microphone, words: str) -> None:
        if microphone is self._microphone and not words:
            self._end_without_reply()
        elif microphone is self._microphone:
            self._close_microphone()
            self._device.tell(Event.VOICE_ASSISTANT_STT_END, text=shown(words))
            self._device.tell(Event.VOICE_ASSISTANT_INTENT_START)

    async def play(self, line: Line, speech: AsyncIterator[Audio]) -> bool:
        first = await anext(speech, None)  # the device's patience is short, once it is told
        if first is None:
            return True
        is_reply = self._run in (_Run.THINKING, _Run.CALLED_OFF)
        try:
            whole = await self._play(line, _Sounds(first, speech), is_reply)
        except SpeechFailed as why:
            self.fault = str(why) if isinstance(self._output, MediaPlayer) else None
            if is_reply or not line.rings or not await self._timers.ring_by_itself():
                raise
            line.noticed = True
            return False  # it is the device's ring now, and is dismissed there
        finally:
            if not is_reply:
                self.end_turn()  # it may have borrowed a run, and no turn will end that
        self.fault = None
        return whole

    def resume(self) -> None:
        """It never pauses."""

    def end_turn(self) -> None:
        if self._run is _Run.THINKING:
            self._end_without_reply()
        elif self._run is _Run.CALLED_OFF:
            self._enter(_Run.NONE)

    def show_timer(self, change: TimerChange) -> None:
        self._timers.show(change)

    async def _play(self, line: Line, sounds: "_Sounds", is_reply: bool) -> bool:
        if not self._output:
            if is_reply:
                return True
            raise SpeechFailed("the device has no speaker")
        if not is_reply:
            await self._prepare_to_announce()
        if self._run is _Run.THINKING:
            # A reply on the heels of the last event would leave its microphone running.
            await self._device.catch_up()
        if self._run in (_Run.CALLED_OFF, _Run.LISTENING):
            return False
        in_run = self._run is _Run.THINKING
        self._enter(_Run.NONE)
        asks, whole = line.afterwards is Afterwards.LISTEN, False
        self._answer_expected_until = math.inf if asks else -math.inf
        try:
            async with contextlib.aclosing(unbroken(sounds.stream(self._always_streams))) as speech:
                whole = await self._output.play(line, speech, in_run)
        finally:
            until = self._clock() + RUN_STARTS_WITHIN_S if whole else -math.inf
            self._answer_expected_until = min(self._answer_expected_until, until)
        await asyncio.sleep(sounds.unplayed_silence_s if whole else 0)
        return whole

    async def _prepare_to_announce(self) -> None:
        """One that always streams is about to start a run, and a speaker needs that run."""
        try:
            async with asyncio.timeout(RUN_STARTS_WITHIN_S):
                while self._always_streams and self._run is not _Run.AWAITING_WAKE_WORD:
                    self._run_changed.clear()
                    await self._run_changed.wait()
        except TimeoutError:
            self._always_streams = False
        if self._run is _Run.AWAITING_WAKE_WORD and isinstance(self._output, Speaker):
            self._close_microphone()

    async def _keep_reporting(self) -> NoReturn:
        while True:
            await asyncio.sleep(REPEAT_READINGS_EVERY_S)
            self._sensors.repeat(self.on_reading)

    def _on_state(self, state: api.EntityState) -> None:
        self._sensors.update(state, self.on_reading)
        self.muted = self._sensors.muted

    def _on_start(self, hub_detects: bool, wake_word: str) -> None:
        is_answer = self._clock() < self._answer_expected_until
        self._answer_expected_until = -math.inf
        if self._output:
            self._output.fell_silent()
        self._device.tell(Event.VOICE_ASSISTANT_RUN_START)
        if hub_detects:
            if self._microphone:
                self._microphone.abandon()
            self._always_streams = True
            self._enter(_Run.AWAITING_WAKE_WORD)
            self._device.tell(Event.VOICE_ASSISTANT_WAKE_WORD_START)
        elif is_answer:  # it still names the wake word of the run before
            self._listen(Microphone(Cause.FOLLOW_UP))
        else:
            cause = Cause.WAKE_WORD if wake_word else Cause.BUTTON
            self._listen(Microphone(cause, spoken_wake_word(wake_word)))

    def _on_audio(self, data: bytes) -> None:
        if len(data) % 2:
            raise ProtocolError("it sent audio that is not whole 16-bit samples")
        if self._microphone:
            self._microphone.add(np.frombuffer(data, "<i2"))
        elif self._run is _Run.AWAITING_WAKE_WORD:
            self._spotter.add(np.frombuffer(data, "<i2"))

    def _on_stop(self, aborted: bool) -> None:
        if not aborted:
            if self._microphone:
                self._microphone.finish()
        elif self._run not in (_Run.NONE, _Run.CALLED_OFF):
            if self._microphone:
                self._microphone.abandon()
            self._enter(_Run.CALLED_OFF if self._run is _Run.THINKING else _Run.NONE)
            self._device.tell(Event.VOICE_ASSISTANT_RUN_END)

    def _spotted(self, microphone: Microphone) -> None:
        if self._run is _Run.AWAITING_WAKE_WORD:
            self._device.tell(Event.VOICE_ASSISTANT_WAKE_WORD_END)
            self._listen(microphone)

    def _listen(self, microphone: Microphone) -> None:
        self._enter(_Run.LISTENING, microphone)
        self._device.tell(Event.VOICE_ASSISTANT_STT_START)
        self._begin_turn(microphone)

    def _close_microphone(self) -> None:
        self._enter(_Run.THINKING)
        self._device.tell(Event.VOICE_ASSISTANT_STT_VAD_END)

    def _end_without_reply(self) -> None:
        """It ignores the end of a run while its microphone is closing, but never an error."""
        self._enter(_Run.NONE)
        self._device.listen_again(False)
        # Devices show no alarm for this code.
        self._device.tell(
            Event.VOICE_ASSISTANT_ERROR, code="stt-no-text-recognized", message="Nothing to say"
        )
        self._device.tell(Event.VOICE_ASSISTANT_RUN_END)

    def _enter(self, run: _Run, microphone: Microphone | None = None) -> None:
        self._run, self._microphone = run, microphone
        self._run_changed.set()


class _Sounds:
    """A line's audio, of which the first has been taken already."""

    def __init__(self, first: Audio, rest: AsyncIterator[Audio]) -> None:
        self._first, self._rest = first, rest
        self.unplayed_silence_s = 0.0

    async def stream(self, deaf_while_playing: bool) -> AsyncGenerator[Audio]:
        """A ring ends in silence, for saying "stop" in. A deaf device must not be playing then."""
        yield self._first
        silences: list[Audio] = []
        async for audio in self._rest:
            silences.append(audio)
            if audio.samples.any() or not deaf_while_playing:
                while silences:
                    yield silences.pop(0)
        self.unplayed_silence_s = sum(silence.seconds for silence in silences)
