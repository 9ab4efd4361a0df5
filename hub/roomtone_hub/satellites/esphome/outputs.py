"""The two ways in which a device plays speech: streamed to its speaker, or fetched by URL."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

import aioesphomeapi as api

from roomtone_hub.satellites.esphome.device import EsphomeDevice, Event, shown
from roomtone_hub.satellites.esphome.encoding import CODECS, Encoder, format_for
from roomtone_hub.satellites.esphome.speech_server import GrowingFile, SpeechServer
from roomtone_hub.satellites.pacing import Pacer, following
from roomtone_hub.support.errors import SpeechFailed
from roomtone_hub.support.tasks import Tasks
from roomtone_hub.turn.satellite import Afterwards, Line
from roomtone_models.audio import RATE, Audio

# The device's buffer holds 0.512 s and drops the rest. Nothing leaves it until the speaker has
# started, so the lead grows from a smaller one.
SPEAKER_FIRST_LEAD_S = 0.25
SPEAKER_LEAD_S = 0.48
SPEAKER_PIECE_S = 0.032
SPEAKER_DELAY_S = 0.2

PLAYER_LEAD_S = 10
PLAYER_PIECE_S = 2
PLAYER_ENDS_WITHIN_S = 8  # of when the speech should have
PLAYER_STOPS_WITHIN_S = 2.5  # it gives up by itself after 2 s
ROUNDING_S = 0.25
# linux-voice-assistant, whose player lists no formats, reports the end with 0.85 s still to play.
UNLISTED_ENDS_EARLY_S = 1.0


class Speaker:
    """It takes speech only as the reply of a run, and never says that it has played."""

    def __init__(self, device: EsphomeDevice) -> None:
        self._device = device

    async def play(self, line: Line, speech: AsyncIterator[Audio], in_run: bool) -> bool:
        if not in_run:
            raise SpeechFailed("this device speaks only when spoken to; give it a media_player")
        device, pacer = self._device, Pacer(SPEAKER_FIRST_LEAD_S, SPEAKER_PIECE_S)
        _reply(device, line, url="stream")  # it needs one, and ignores it
        device.tell(Event.VOICE_ASSISTANT_TTS_STREAM_START)
        try:
            async with following(line, device.catch_up):
                async for audio in speech:
                    await self._stream(audio, pacer)
        except BaseException:
            device.listen_again(False)
            raise
        finally:
            device.tell(Event.VOICE_ASSISTANT_TTS_STREAM_END)
        if not await device.catch_up():
            raise SpeechFailed("the device stopped responding")
        await asyncio.sleep(pacer.drained_at + SPEAKER_DELAY_S - _clock())
        return True

    def fell_silent(self) -> None:
        """The clock tells us that."""

    async def _stream(self, audio: Audio, pacer: Pacer) -> None:
        async for piece in pacer.pieces(audio.at_rate(RATE)):
            pacer.lead_s = min(pacer.lead_s + piece.seconds / 4, SPEAKER_LEAD_S)
            with self._device.sending() as client:
                client.send_voice_assistant_audio(piece.samples.tobytes())


class MediaPlayer:
    """It reports the end of a line in the same words, whether it played, failed or was stopped."""

    def __init__(
        self, device: EsphomeDevice, player: api.MediaPlayerInfo, server: SpeechServer
    ) -> None:
        self._device, self._player, self._server = device, player, server
        self._format = format_for(player)
        self._ends_early_s = ROUNDING_S if player.supported_formats else UNLISTED_ENDS_EARLY_S
        self._playing: asyncio.Timeout | None = None
        self._silent = asyncio.Event()
        self._silent.set()

    async def play(self, line: Line, speech: AsyncIterator[Audio], in_run: bool) -> bool:
        with contextlib.suppress(TimeoutError):
            # The end of a line that we cut short must not be taken for the end of this one.
            async with asyncio.timeout(PLAYER_STOPS_WITHIN_S):
                await self._silent.wait()
        host, suffix = self._device.hub_host, self._format.name
        with self._server.offering(host, suffix, CODECS[suffix].content_type) as file:

            async def is_playing() -> bool:
                return bool(file.fetches) and await self._device.catch_up()

            async with contextlib.aclosing(Tasks()) as request, following(line, is_playing):
                self._silent.clear()
                if in_run:
                    _reply(self._device, line, file.url)
                else:
                    request.start(self._announce(line, file.url))
                whole = await self._serve(file, speech)
        if not file.fetches:
            raise SpeechFailed(
                f"the device did not fetch its speech from {self._server.address(host)}. Let it"
                " through the firewall, or set `reached_at` under [esphome] in the config file"
            )
        if not self._silent.is_set():
            raise SpeechFailed("the device never finished playing")
        return whole

    def fell_silent(self) -> None:
        self._silent.set()
        if self._playing and not self._playing.expired():
            self._playing.reschedule(0)

    async def _announce(self, line: Line, url: str) -> None:
        """The wait for the answer times out at once, as `fell_silent` gets that too."""
        with self._device.sending() as client:
            await client.send_voice_assistant_announcement_await_response(
                url, 0, shown(line.text), start_conversation=line.afterwards is Afterwards.LISTEN
            )

    async def _serve(self, file: GrowingFile, speech: AsyncIterator[Audio]) -> bool:
        """Return once the device is silent or overdue: True if it had time to play it all."""
        pacer = Pacer(PLAYER_LEAD_S, PLAYER_PIECE_S)
        try:
            async with asyncio.timeout(None) as self._playing:
                encoder = await asyncio.to_thread(Encoder, self._format)
                async for audio in speech:
                    async for piece in pacer.pieces(audio):
                        file.add(await asyncio.to_thread(encoder.encode, piece))
                file.add(await asyncio.to_thread(encoder.finish))
                file.finish()
                await asyncio.sleep(pacer.drained_at + PLAYER_ENDS_WITHIN_S - _clock())
        except TimeoutError:
            pass
        finally:
            self._playing = None
            if not self._silent.is_set():
                self._stop()
        return file.finished and _clock() > pacer.drained_at - self._ends_early_s

    def _stop(self) -> None:
        self._device.listen_again(False)
        with self._device.sending() as client:
            client.media_player_command(
                self._player.key,
                command=api.MediaPlayerCommand.STOP,
                announcement=True,  # music, if any, plays on
                device_id=self._player.device_id,
            )


def _reply(device: EsphomeDevice, line: Line, url: str) -> None:
    device.listen_again(line.afterwards is Afterwards.LISTEN)
    device.tell(Event.VOICE_ASSISTANT_TTS_START, text=shown(line.text))
    device.tell(Event.VOICE_ASSISTANT_TTS_END, url=url)
    device.tell(Event.VOICE_ASSISTANT_RUN_END)  # any later, it could end the follow-up


def _clock() -> float:
    return asyncio.get_running_loop().time()
