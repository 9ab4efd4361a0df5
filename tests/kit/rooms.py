"""Satellites for scenarios in the language of `tones`, on real sockets."""

import asyncio
import contextlib

import numpy as np
import soxr
from wyoming.audio import AudioChunk
from wyoming.event import Event, async_read_event, async_write_event

from roomtone_models.audio import RATE, from_float, level_db
from roomtone_satellite.core.hub_link import HubLink
from roomtone_satellite.core.satellite import Satellite
from roomtone_satellite.linux.dialler import dialler_for
from tests.kit import tones
from tests.kit.tones import FRAME, WAKE_WORD, speak


def clock():
    return asyncio.get_running_loop().time()


async def until(condition, within_s=30):
    async with asyncio.timeout(within_s):
        for _ in iter(lambda: bool(condition()), True):
            await asyncio.sleep(0.01)


class Room:
    """The air around a satellite."""

    def __init__(self):
        self.noise_db = -66
        self.gain = 1.0
        self.spoke_until = 0.0
        self.sounded_at = []  # each moment at which the speaker was audible
        self._air = np.zeros(0)
        self._played = []
        self._noise = np.random.default_rng(1)

    def sound(self, wave):
        """Begin a sound, over any that is there."""
        self._air = np.pad(self._air, (0, max(0, len(wave) - len(self._air))))
        self._air[: len(wave)] += wave

    def fall_silent(self):
        self._air = np.zeros(0)

    async def utter(self, *parts, db=-20):
        """Say words (text) with pauses between them (seconds)."""
        waves = [speak(p, db) if isinstance(p, str) else tones.pause(p) for p in parts]
        self.sound(wave := np.concatenate(waves))
        await asyncio.sleep(len(wave) / RATE)
        self.spoke_until = clock()

    async def heard(self, quiet_s=3.0):
        """Wait until the speaker has been quiet for a while, and return what it has said."""
        since = clock()
        await until(lambda: clock() > max([since, *self.sounded_at[-1:]]) + quiet_s, 300)
        played, self._played = self._played, []
        return tones.understand(np.concatenate([np.zeros(0, np.int16), *played]))

    @property
    def reply_delay_s(self):
        return next(at for at in self.sounded_at if at > self.spoke_until) - self.spoke_until

    def _play(self, samples, at):
        self._played.append(samples)
        if level_db(samples) > -50:
            self.sounded_at.append(at)

    async def _microphone(self):
        due = clock()
        while True:
            due += FRAME / RATE
            await asyncio.sleep(due - clock())
            frame, self._air = self._air[:FRAME], self._air[FRAME:]
            heard = self._noise.normal(0, 10 ** (self.noise_db / 20), FRAME)
            heard[: len(frame)] += frame
            yield from_float(self.gain * heard)


class OwnRoom(Room):
    """The real satellite core, with toy detectors."""

    def __init__(self, identity):
        super().__init__()
        self.core = Satellite(WAKE_WORD, 0.9, RATE)
        self.core._wake_chime = b""
        self.confidence = 1.0
        self.frozen = False  # its socket stays open, but nothing gets through
        self.identity, self._dialler = identity, dialler_for(identity, False)
        dial, receive = self._dialler.dial, self.core.receive

        async def dial_and_freeze():
            channel = await dial()
            send = channel.send
            channel.send = lambda event: self.frozen or send(event)
            return channel

        self._dialler.dial = dial_and_freeze
        self.core.receive = lambda event: self.frozen or receive(event)

    async def say(self, *parts, db=-20):
        await self.utter(WAKE_WORD, 0.4, *parts, db=db)

    def send(self, event):
        self.core._send(event)

    async def run(self):
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(HubLink(self.core, self._dialler, str).run())
            wake, vad, block = tones.WakeWord(), tones.Vad(), bytearray(2 * FRAME)
            async for frame in self._microphone():
                score, speech = wake.score(frame) * self.confidence, vad.speech_probability(frame)
                self.core.hear(frame.tobytes(), round(level_db(frame)), score, speech)
                self.core.player.fill(memoryview(block))
                self._play(np.frombuffer(bytes(block), "<i2"), clock())


class StockRoom(Room):
    """A Wyoming satellite, written on the `wyoming` package. An `old` one has no ping or played."""

    def __init__(self):
        super().__init__()
        self.port = 0
        self.always_streams = self.old = self.frozen = self.streaming = False
        self.deaf = (
            False  # as when its reader has raised: the socket stays open, and it still sends
        )
        self.format = (RATE, 2, 1)
        self.drops = set()  # the types of event that it fails to send
        self.received = []
        self.writer = self._server = None
        self.drained_at = 0.0

    @property
    def connected(self):
        return self.writer is not None

    def transcripts(self):
        return [event.data["text"] for event in self.received if event.type == "transcript"]

    def lines(self):
        return [event.data["text"] for event in self.received if event.type == "synthesize"]

    async def switch_on(self, host="127.0.0.1"):
        self._server = await asyncio.start_server(self._serve, host, self.port)
        self.port = self._server.sockets[0].getsockname()[1]

    def switch_off(self):
        self._server.close()
        if self.writer:
            self.writer.transport.abort()

    async def reconnect(self, wait=True):
        self.writer.transport.abort()
        await until(lambda: not self.connected)
        if wait:
            await until(lambda: self.connected)
            await asyncio.sleep(2)

    async def stream_from_now_on(self, wait=True):
        self.always_streams = True
        await self.reconnect(wait)

    async def wake(self):
        if self.always_streams:
            await self.utter(WAKE_WORD)
        else:
            await self.send("detection", name="hey_jarvis_v0.1")
            await self.send("run-pipeline", start_stage="asr", end_stage="tts")
            self.streaming = True

    async def say(self, *parts, db=-20):
        await self.wake()
        await self.utter(0.4, *parts, db=db)

    async def send(self, kind, payload=None, **data):
        if self.writer and kind not in self.drops and not self.frozen:
            with contextlib.suppress(ConnectionError):
                await async_write_event(Event(kind, data, payload), self.writer)

    async def run(self):
        resampler = None
        async for frame in self._microphone():
            rate, width, channels = self.format
            if rate != RATE and rate >= 8000:
                resampler = resampler or soxr.ResampleStream(RATE, rate, 1, dtype="int16")
                frame = resampler.resample_chunk(frame)
            wide = frame.astype("<i4") << 16 if width == 4 else frame
            if self.streaming:
                payload = np.repeat(wide, channels).tobytes()
                await self.send("audio-chunk", payload, rate=rate, width=width, channels=channels)

    async def _serve(self, reader, writer):
        try:
            while event := await async_read_event(reader):
                if not self.deaf:
                    await self._handle(event, writer)
        except (ConnectionError, asyncio.IncompleteReadError, asyncio.CancelledError):
            pass
        finally:
            if self.writer is writer:
                self.writer, self.streaming = None, False
            writer.close()

    async def _handle(self, event, writer):
        self.received.append(event)
        match event.type:
            case "describe" if not self.frozen:
                await async_write_event(Event("info"), writer)
            case "run-satellite":
                self.writer, self.streaming = writer, self.always_streams
                if self.always_streams:
                    await self.send("run-pipeline", start_stage="wake", end_stage="tts")
            case "ping" if not self.old:
                await self.send("pong", text=event.data["text"])
            case "transcript":
                self.streaming = self.always_streams
            case "audio-chunk":
                chunk = AudioChunk.from_event(event)
                starts_at = max(self.drained_at, clock())
                self.drained_at = starts_at + chunk.seconds
                samples = np.frombuffer(chunk.audio, "<i2")
                self._play(soxr.resample(samples, chunk.rate, RATE), starts_at)
            case "audio-stop" if not self.old:
                played = lambda: asyncio.ensure_future(self.send("played"))  # noqa: E731
                asyncio.get_running_loop().call_at(self.drained_at, played)
