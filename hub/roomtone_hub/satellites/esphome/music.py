"""Music for a device's media player, as one endless file. It plays at its own pace, not in step."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import aclosing

import aioesphomeapi as api
import numpy as np

from roomtone_hub.music.stream import RATE, Run, Stream
from roomtone_hub.satellites.esphome.device import EsphomeDevice
from roomtone_hub.satellites.esphome.encoding import CODECS, Encoder, Format
from roomtone_hub.satellites.esphome.speech_server import GrowingFile, SpeechServer

log = logging.getLogger(__name__)

FETCHES_WITHIN_S = 10
MAX_UNSENT_BYTES = 1024 * 1024  # about ten seconds


class MusicPlayer:
    def __init__(
        self,
        device: EsphomeDevice,
        player: api.MediaPlayerInfo,
        wanted: Format,
        server: SpeechServer,
    ) -> None:
        self._device, self._player, self._format, self._server = device, player, wanted, server

    async def play(self, stream: Stream, run: Run, gain: Callable[[], float]) -> None:
        host, suffix = self._device.hub_host, self._format.name
        with self._server.offering(host, suffix, CODECS[suffix].content_type) as file:
            file.is_live = True
            self._command(url=file.url)
            try:
                await self._serve(file, stream, run, gain)
            finally:
                self._command(api.MediaPlayerCommand.STOP)

    async def _serve(
        self, file: GrowingFile, stream: Stream, run: Run, gain: Callable[[], float]
    ) -> None:
        """Return as soon as the device is no longer taking it."""
        clock = asyncio.get_running_loop().time
        fetched_by = clock() + FETCHES_WITHIN_S
        encoder = await asyncio.to_thread(Encoder, self._format)
        async with aclosing(stream.pieces(run, 0)) as pieces:
            async for piece in pieces:
                frames = (piece.frames * gain()).astype(np.int16)
                file.add(await asyncio.to_thread(encoder.encode_frames, frames, RATE))
                if file.fetches and file.is_abandoned(MAX_UNSENT_BYTES):
                    return
                if not file.fetches and clock() > fetched_by:
                    log.warning(
                        "A device did not fetch its music from %s. Let it through the firewall,"
                        " or set `reached_at` under [esphome] in the config file",
                        self._server.address(self._device.hub_host),
                    )
                    return

    def _command(
        self, command: api.MediaPlayerCommand | None = None, url: str | None = None
    ) -> None:
        with self._device.sending() as client:
            client.media_player_command(
                self._player.key,
                command=command,
                media_url=url,
                announcement=False,
                device_id=self._player.device_id,
            )
