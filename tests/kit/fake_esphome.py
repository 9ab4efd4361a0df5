"""An ESPHome voice device on loopback, for scenarios in the language of `tones`.

tests/peers holds the hub to ESPHome's own code. This one can also be made to fail.
"""

import asyncio
import contextlib
import io
from urllib.parse import urlsplit

import aioesphomeapi as api
import av
import h11
import numpy as np
from aioesphomeapi import api_pb2 as pb

from roomtone_hub.support.tasks import Tasks
from roomtone_models.audio import RATE
from tests.kit.esphome_wire import Wire
from tests.kit.rooms import Room, clock, until
from tests.kit.tones import FRAME, WAKE_WORD

Feature = api.VoiceAssistantFeature
SPEAKER_BUFFER_S = 0.512
MICROPHONE_CLOSES_IN_S = 0.03
MPV_BUFFER_S = 0.85


async def fetch(url):
    """Yield the response and then the pieces of its body, as a strict client reads them."""
    parts, client = urlsplit(url), h11.Connection(h11.CLIENT)
    reader, writer = await asyncio.open_connection(parts.hostname, parts.port)
    with contextlib.closing(writer):
        request = h11.Request(method="GET", target=parts.path, headers=[("Host", "hub")])
        writer.write(client.send(request))
        while not isinstance(event := client.next_event(), h11.EndOfMessage):
            if event is h11.NEED_DATA:
                client.receive_data(await reader.read(65536))
            else:
                yield event


def decode(file):
    """Return a file's codec, rate and channels, and its samples as a room hears them."""
    with av.open(io.BytesIO(file)) as container:
        stream, resampler = container.streams.audio[0], av.AudioResampler("s16", "mono", RATE)
        frames = [each for frame in container.decode() for each in resampler.resample(frame)]
        samples = np.concatenate([frame.to_ndarray()[0] for frame in frames])
        return (stream.codec.canonical_name, stream.rate, stream.channels), samples


class Device(Room):
    """With `on_linux` it is linux-voice-assistant, whose player is mpv."""

    def __init__(self, plays_urls=True, always_streams=False, key=None, on_linux=False):
        super().__init__()
        self.on_linux = on_linux
        self.wake_words = {"okay_nabu": "Okay Nabu", "hey_jarvis": "Hey Jarvis"}
        self.enabled = ["okay_nabu"]  # only the first, until it is told otherwise
        self.plays_urls, self.always_streams, self.key = plays_urls, always_streams, key
        output = Feature.ANNOUNCE if plays_urls else Feature.SPEAKER
        self.features = Feature.VOICE_ASSISTANT | Feature.API_AUDIO | Feature.TIMERS | output
        self.format = {"format": "flac", "sample_rate": 48_000, "num_channels": 1}
        self.entities, self.states = [], []
        self.taken = self.frozen = self.firewalled = False
        self.drops = set()  # the types of message that it fails to send
        self.port, self.wire, self.state = 0, None, "idle"
        self.urls, self.formats, self.timers, self.rings = [], [], {}, 0
        self.lost_s = self.gaps_s = self._drained_at = 0.0
        self._listens_again, self._playback, self._tasks = False, None, Tasks()

    @property
    def at_rest(self):
        return self.state == ("streaming" if self.always_streams else "idle")

    async def switch_on(self):
        self._server = await asyncio.start_server(
            lambda *streams: self._tasks.start(self._serve(Wire(*streams))), "127.0.0.1", self.port
        )
        self.port = self._server.sockets[0].getsockname()[1]
        self._tasks.start(self._stream_microphone())

    async def switch_off(self):
        self._server.close()
        await self._tasks.aclose()

    async def say(self, *parts):
        await until(lambda: self.at_rest, within_s=1)
        if self.always_streams:
            await self.utter(0.1, WAKE_WORD)
        else:
            self._start_run()
        await self.utter(0.4, *parts)

    def stop(self):
        """What its button and its own "stop" word do."""
        self._listens_again = False
        if self.state == "playing":
            self._playback.cancel()
        else:
            self.send(pb.VoiceAssistantRequest(start=False))
            self.state = "thinking" if self.state == "thinking" else "idle"

    def send(self, message):
        if self.wire and not self.frozen and type(message) not in self.drops:
            self.wire.send(message)

    async def _serve(self, wire):
        try:
            await wire.shake_hands(self.key)
            while True:
                message = await wire.receive()
                for answer in () if self.frozen else self._handle(message, wire):
                    wire.send(answer)
        except (ConnectionError, EOFError):
            pass
        finally:
            wire.writer.transport.abort()
            if self.wire is wire:
                self.wire, self.state = None, "idle"
                if self._playback:
                    self._playback.cancel()

    def _handle(self, message, wire):
        match message:
            case pb.HelloRequest():
                yield pb.HelloResponse(api_version_major=1, api_version_minor=14, name="device")
            case pb.PingRequest():
                yield pb.PingResponse()
            case pb.DeviceInfoRequest():
                yield pb.DeviceInfoResponse(voice_assistant_feature_flags=self.features)
            case pb.ListEntitiesRequest():
                music = {"format": "flac", "sample_rate": 44_100, "num_channels": 2}
                formats = [] if self.on_linux else [music, self.format | {"purpose": 1}]
                yield pb.ListEntitiesMediaPlayerResponse(key=99, supported_formats=formats)
                yield from (*self.entities, pb.ListEntitiesDoneResponse())
            case pb.VoiceAssistantConfigurationRequest():
                yield pb.VoiceAssistantConfigurationResponse(
                    available_wake_words=[
                        {"id": name, "wake_word": said} for name, said in self.wake_words.items()
                    ],
                    active_wake_words=self.enabled,
                    max_active_wake_words=2 if self.on_linux else 1,
                )
            case pb.VoiceAssistantSetConfiguration():
                self.enabled = list(message.active_wake_words)
            case pb.SubscribeStatesRequest():
                yield from self.states
            case pb.SubscribeVoiceAssistantRequest() if self.taken:
                yield pb.SubscribeLogsResponse(message=b"[E]: Multiple API Clients attempting to")
            case pb.SubscribeVoiceAssistantRequest():
                self.wire = wire
                self._rest()
            case _:
                self._handle_voice(message)

    def _handle_voice(self, message):
        match message:
            case pb.VoiceAssistantResponse() if self.state == "starting":
                self.state = "streaming"
            case pb.VoiceAssistantEventResponse():
                name = api.VoiceAssistantEventType(message.event_type).name
                fields = {field.name: field.value for field in message.data}
                self._handle_event(name.removeprefix("VOICE_ASSISTANT_"), fields)
            case pb.VoiceAssistantAudio() if self.state == "playing":
                self._buffer(np.frombuffer(message.data, "<i2"))
            case pb.VoiceAssistantAnnounceRequest() if self.plays_urls:
                self._listens_again = message.start_conversation
                self._begin_playing(message.media_id)
            case pb.MediaPlayerCommandRequest(key=99, announcement=True) if self._playback:
                self._playback.cancel()
            case pb.VoiceAssistantTimerEventResponse():
                self.timers[message.timer_id] = message.seconds_left
                self.rings += message.event_type == pb.VOICE_ASSISTANT_TIMER_FINISHED
                if message.event_type >= pb.VOICE_ASSISTANT_TIMER_CANCELLED:
                    del self.timers[message.timer_id]

    def _handle_event(self, name, fields):
        match name:
            case "STT_VAD_END":
                self.state = "closing"
                asyncio.get_running_loop().call_later(MICROPHONE_CLOSES_IN_S, self._think)
            case "INTENT_END":
                self._listens_again = fields["continue_conversation"] == "1"
            case "TTS_END" if fields["url"] and self.state != "idle":
                self._begin_playing(fields["url"])
            case "TTS_STREAM_END":
                self._stream_ended.set()
            case "RUN_END" if self.state in ("starting", "streaming", "thinking"):
                self._rest()
            case "ERROR" if self.state != "idle":
                self.send(pb.VoiceAssistantRequest(start=False))
                self._rest()

    def _think(self):
        self.state = "thinking" if self.state == "closing" else self.state

    def _rest(self):
        self.state = "idle"
        if self.always_streams:
            asyncio.get_running_loop().call_later(MICROPHONE_CLOSES_IN_S, self._start_run)

    def _start_run(self):
        if self.state == "idle" and self.wire:
            self.state = "starting"
            flags = 2 * (self.always_streams and not self._listens_again)
            phrase = "" if self.always_streams else self.wake_words[self.enabled[0]]
            self.send(pb.VoiceAssistantRequest(start=True, flags=flags, wake_word_phrase=phrase))

    def _begin_playing(self, url):
        self.state, self._stream_ended, self._drained_at = "playing", asyncio.Event(), 0.0
        playing = self._play_url(url) if self.plays_urls else self._drain()
        self._playback = self._tasks.start(playing)
        self._playback.add_done_callback(self._end_playing)

    def _end_playing(self, _):
        if self.plays_urls:
            self.send(pb.VoiceAssistantAnnounceFinished(success=True))
        self._playback = None
        self._rest()
        if self._listens_again:
            self._start_run()

    async def _play_url(self, url):
        """It decodes only whole files, so it makes up the time that it spent on fetching."""
        self.urls.append(url)
        if self.firewalled:
            return await asyncio.sleep(2)
        due, (_, *body) = clock() + 0.1, [event async for event in fetch(url)]
        kind, samples = decode(b"".join(chunk.data for chunk in body))
        self.formats.append(kind)
        ahead_s = MPV_BUFFER_S if self.on_linux else 0  # it is done once the rest is buffered
        for frame in np.array_split(samples, len(samples) // FRAME):
            await asyncio.sleep(due - ahead_s - clock())
            self._play(frame, max(due, clock()) if ahead_s else clock())
            due += len(frame) / RATE
        return await asyncio.sleep(due - ahead_s - clock())

    def _buffer(self, samples):
        seconds, starts_at = len(samples) / RATE, max(self._drained_at, clock())
        if starts_at + seconds - clock() > SPEAKER_BUFFER_S:
            self.lost_s += seconds
            return
        self.gaps_s += starts_at - (self._drained_at or starts_at)
        self._drained_at = starts_at + seconds
        self._play(samples, starts_at)

    async def _drain(self):
        await self._stream_ended.wait()
        await asyncio.sleep(self._drained_at - clock())

    async def _stream_microphone(self):
        async for frame in self._microphone():
            if self.state == "streaming":
                self.send(pb.VoiceAssistantAudio(data=frame.tobytes()))
