"""The hub's end of the link to one of our own satellites (docs/reference/link.md)."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import NoReturn

from roomtone_hub.home.alarm_relay import Upcoming
from roomtone_hub.home.speakers import TimerChange
from roomtone_hub.music.room_playback import Obstacle
from roomtone_hub.satellites.link import Channel, Converse, in_chunks
from roomtone_hub.satellites.own import fields as read
from roomtone_hub.satellites.own.call_line import CallLine
from roomtone_hub.satellites.own.echo_canceller import HubEchoCanceller, Overheard
from roomtone_hub.satellites.own.music_feed import MusicFeed
from roomtone_hub.satellites.own.store import PairedSatellite
from roomtone_hub.satellites.wake_spotter import WakeSpotter
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.turn.satellite import Line, Microphone
from roomtone_models.audio import Audio
from roomtone_models.errors import ModelError
from roomtone_models.wake_word import WakeWord
from roomtone_protocols.connection import LINK_ERRORS, explain
from roomtone_protocols.wire import link
from roomtone_protocols.wire.framing import Event, ProtocolError

log = logging.getLogger(__name__)

STUCK_AFTER_S = 3
ROUNDING_MS = 10
MAX_UPDATE_EVENTS = 16  # beyond these, nobody is reading, and the oldest are dropped


async def serve_paired(
    converse: Converse,
    new_detector: Callable[[], WakeWord],
    device: PairedSatellite,
    connection: Channel,
    hello: Event,
) -> None:
    log.info("%s is connected", device.name)
    try:
        await converse(PairedLink(device.name, device.room, connection, hello, new_detector))
    except LINK_ERRORS as error:
        log.warning("%s is away: %s", device.name, explain(error))


@dataclass
class _Playback:
    number: int
    line: Line
    told: str = ""  # as much of the line's text as the satellite knows
    sent_ms: float = 0
    position_ms: float = 0
    over: bool = False
    news: asyncio.Event = field(default_factory=asyncio.Event)


class PairedLink:
    kind = "roomtone"
    has_speaker = True

    def __init__(
        self,
        name: str,
        room: str,
        connection: Channel,
        hello: Event,
        new_detector: Callable[[], WakeWord],
    ) -> None:
        self.name, self.room = name, room
        self.muted = False
        self.fault: str | None = None
        self.on_reading: Callable[[object, object], None] = lambda quantity, value: None
        self.firmware = read.text(hello, "firmware") or None
        self.alarms_rung = read.alarms_rung(hello)
        self.headroom: int | None = None  # percent of a board's processor
        self.signal_dbm: int | None = None
        self.update_events: asyncio.Queue[Event] = asyncio.Queue(MAX_UPDATE_EVENTS)
        self._connection, self._hello = connection, hello
        self._speaker_rate: int = hello.data["speaker_rate"]
        self.music: MusicFeed | Obstacle = Obstacle.SPEECH_ONLY
        if hello.data.get("music") is True:
            self.music = MusicFeed(connection.send, self._speaker_rate)
        self.on_music_pause: Callable[[], None] = lambda: None
        self.call_line: CallLine | None = None
        if hello.data.get("calls") is True:
            self.call_line = CallLine(connection.send, self._speaker_rate)
        self._canceller: HubEchoCanceller | None = None
        self._spotter = WakeSpotter(new_detector) if hello.data.get("spot") else None
        self._spotter_fault: str | None = None
        self._microphone: Microphone | None = None
        self._mic = 0
        self._playback = _Playback(0, Line(""), over=True)

    async def run(self, begin_turn: Callable[[Microphone], None]) -> NoReturn:
        if self._hello.data.get("echo") == "hub":
            if self._speaker_rate != link.MICROPHONE_RATE:
                raise ProtocolError(f"its speaker must run at {link.MICROPHONE_RATE} Hz")
            self._canceller = await asyncio.to_thread(HubEchoCanceller)
        spotting = asyncio.create_task(self._spot(), name="wake word")
        try:
            await self._read(begin_turn)
        finally:
            spotting.cancel()

    def send(self, event: Event) -> None:
        self._connection.send(event)

    async def _read(self, begin_turn: Callable[[Microphone], None]) -> NoReturn:
        while True:
            async with asyncio.timeout(link.SILENT_LINK_MS / 1000):
                event = await self._connection.receive()
            match event.type:
                case link.LISTENING:
                    microphone = self._open(event)
                    microphone.is_in_a_call = bool(self.call_line and self.call_line.is_in_a_call)
                    begin_turn(microphone)
                case link.OVERHEARD if self._canceller:
                    self._on_overheard(read.overheard(event), self._canceller)
                case link.AUDIO_CHUNK | link.MICROPHONE_CLOSED:
                    self._on_microphone(event)
                case link.POSITION | link.PLAYED:
                    self._on_playback(event)
                case link.STATUS:
                    self._on_status(event)
                case link.READING:
                    self.on_reading(event.data.get("quantity"), event.data.get("value"))
                case link.CLOCK if isinstance(self.music, MusicFeed):
                    read_us = int(read.number(event, "us", 0, link.CLOCK_WRAP_US))
                    self.music.answered(int(read.number(event, "probe", 0, 2**53)), read_us)
                case link.MUSIC_PAUSE:
                    self.on_music_pause()
                case link.CALL_CHUNK | link.ANSWER | link.HANG_UP if self.call_line:
                    self.call_line.receive(event)
                case link.PING:
                    self._send(link.PONG)
                case kind if kind.startswith(link.UPDATE_PREFIX):
                    if self.update_events.full():
                        self.update_events.get_nowait()
                    self.update_events.put_nowait(event)
                case _:
                    self._on_other(event)

    def _on_other(self, event: Event) -> None:
        """Unknown events are ignored, so that either end may be the newer."""

    def confirm_wake(self, microphone: Microphone) -> None:
        if microphone is self._microphone:
            self._send(link.WAKE_CONFIRMED, mic=self._mic)

    def speech_began(self, microphone: Microphone) -> None:
        """The satellite has a VAD of its own."""

    def stop_listening(self, microphone: Microphone, words: str) -> None:
        if microphone is self._microphone:
            self._microphone = None
            self._send(link.STOP_LISTENING, mic=self._mic, heard=bool(words))
            self._playback.news.set()

    async def play(self, line: Line, speech: AsyncIterator[Audio]) -> bool:
        playback = self._playback = _Playback(self._playback.number + 1, line, line.text)
        if self._canceller and (line.talk_over or self._spotter):
            self._canceller.begin_reply(playback.number)
        self._send(
            link.AUDIO_START,
            reply=playback.number,
            text=line.text,
            talk_over=line.talk_over,
            then=line.afterwards,
        )
        try:
            async for audio in speech:
                await self._stream(audio.at_rate(self._speaker_rate), playback)
                if playback.over:
                    return False
            self._send(link.AUDIO_STOP, reply=playback.number)
            while not playback.over:
                await self._progress(playback)
            return playback.sent_ms - playback.position_ms < ROUNDING_MS
        finally:
            line.played_s = playback.position_ms / 1000
            if not playback.over:
                playback.over = True
                self._send(link.FLUSH, reply=playback.number)

    def resume(self) -> None:
        if not self._playback.over and not self._microphone:
            self._send(link.RESUME, reply=self._playback.number)

    def end_turn(self) -> None:
        self._send(link.TURN_ENDED)

    def list_alarms(self, upcoming: Upcoming) -> None:
        self._send(link.ALARMS, in_ms={key: round(1000 * left) for key, left in upcoming})

    def show_timer(self, change: TimerChange) -> None:
        """It has no display."""

    async def _stream(self, audio: Audio, playback: _Playback) -> None:
        for samples in in_chunks(audio):
            playback.sent_ms += 1000 * len(samples) / audio.rate
            while playback.sent_ms - playback.position_ms > link.MAX_LEAD_MS and not playback.over:
                await self._progress(playback)
            if playback.over:
                return
            data: dict[str, object] = {"reply": playback.number}
            if more := playback.line.text.removeprefix(playback.told):  # an LLM's reply grows
                data["text"], playback.told = more, playback.line.text
            self._connection.send(Event(link.AUDIO_CHUNK, data, samples.tobytes()))
            if self._canceller:
                self._canceller.note_sent(playback.number, samples)

    async def _progress(self, playback: _Playback) -> None:
        playback.news.clear()
        with contextlib.suppress(TimeoutError):
            # An open microphone may have paused the reply, and has a deadline of its own.
            async with asyncio.timeout(None if self._microphone else STUCK_AFTER_S):
                await playback.news.wait()
        if not playback.news.is_set() and not self._microphone:
            raise SpeechFailed("the satellite stopped playing")

    async def _spot(self) -> None:
        """Listen for the wake word of a board that is set to leave that to the hub."""
        if not self._spotter:
            return
        try:
            await self._spotter.run(self._on_wake)
        except ModelError as error:
            self.fault = self._spotter_fault = f"The hub cannot listen for it. {error}"

    def _on_wake(self, heard: Microphone) -> None:
        self._send(link.WAKE_HEARD, wake_word=heard.wake_word)

    def _open(self, event: Event) -> Microphone:
        self._mic = int(read.number(event, "mic", 0, 2**31))
        self._microphone = read.microphone(event)
        if self._canceller:
            overheard_ms = int(read.number(event, "overheard_ms", 0, link.MAX_PRE_ROLL_MS))
            self._canceller.expect_pre_roll(self._microphone.pre_roll_ms, overheard_ms)
        return self._microphone

    def _on_overheard(self, block: Overheard, canceller: HubEchoCanceller) -> None:
        sound = canceller.clean(block)
        if self._spotter:
            self._spotter.add(sound)
        if self._microphone:
            self._microphone.add(sound)
        if block.for_call and self.call_line:
            self.call_line.on_sound(sound)
        # The board can pause a reply while a doubtful wake is still being checked.
        if not self._playback.over and (voice := canceller.voice()):
            self._send(link.VOICE_HEARD, **voice)

    def _on_status(self, event: Event) -> None:
        self.muted = event.data.get("muted") is True
        self.fault = read.text(event, "fault") or self._spotter_fault
        signal_dbm = read.level(event, "signal_dbm")
        self.signal_dbm = None if signal_dbm is None else round(signal_dbm)
        if self.headroom is None and event.data.get("headroom") is not None:
            self.headroom = round(read.number(event, "headroom", 0, 100))
            log.info("%s has %d%% of its processor to spare", self.name, self.headroom)

    def _on_microphone(self, event: Event) -> None:
        if not self._microphone or event.data.get("mic") != self._mic:
            return
        if event.type == link.MICROPHONE_CLOSED:
            self._microphone.abandon()
        elif self._canceller:
            self._microphone.add(self._canceller.without_echo(read.samples(event)))
        else:
            self._microphone.add(read.samples(event))

    def _on_playback(self, event: Event) -> None:
        playback = self._playback
        if event.data.get("reply") != playback.number:
            return
        position_ms = min(read.number(event, "ms", 0, 2**31), playback.sent_ms)
        playback.over |= event.type == link.PLAYED
        if playback.over or position_ms > playback.position_ms:
            playback.position_ms = position_ms
            playback.line.has_sounded_for(position_ms / 1000)
            playback.news.set()

    def _send(self, kind: str, **fields: object) -> None:
        self._connection.send(Event(kind, fields))
