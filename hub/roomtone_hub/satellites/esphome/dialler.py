"""Putting together the link to an ESPHome device."""

import contextlib
from collections import defaultdict, deque
from collections.abc import AsyncIterator, Callable
from pathlib import Path

import aioesphomeapi as api

from roomtone_hub.config import Config, SatelliteSettings
from roomtone_hub.config.fields import Address
from roomtone_hub.music.room_playback import Obstacle
from roomtone_hub.satellites.dialler import Dial
from roomtone_hub.satellites.esphome.device import EsphomeDevice, Feature
from roomtone_hub.satellites.esphome.encoding import music_format_for
from roomtone_hub.satellites.esphome.link import EsphomeLink
from roomtone_hub.satellites.esphome.music import MusicPlayer
from roomtone_hub.satellites.esphome.outputs import MediaPlayer, Speaker
from roomtone_hub.satellites.esphome.speech_server import SpeechServer
from roomtone_hub.satellites.esphome.timers import EsphomeTimers
from roomtone_hub.satellites.wake_spotter import WakeSpotter
from roomtone_hub.satellites.wyoming.link import spoken_wake_word
from roomtone_models.wake_word import WakeWord

REMEMBERED_TIMERS = 32  # of each device


@contextlib.asynccontextmanager
async def esphome_dialler(
    config: Config, new_detector: Callable[[], WakeWord]
) -> AsyncIterator[Dial]:
    """The speech port is open while this lasts."""
    shown_timers: dict[Address, deque[str]] = defaultdict(lambda: deque(maxlen=REMEMBERED_TIMERS))

    @contextlib.asynccontextmanager
    async def dial(listed: SatelliteSettings) -> AsyncIterator[EsphomeLink]:
        device = EsphomeDevice(listed, config.timezone)
        async with device.connected():
            output, timers = (
                _output(device, server),
                EsphomeTimers(device, shown_timers[listed.uri]),
            )
            spotter = WakeSpotter(new_detector)
            link = EsphomeLink(str(listed.uri), listed.room, device, output, timers, spotter)
            link.music = _music(device, server)
            await link.greet()
            await device.enable_wake_word(spoken_wake_word(Path(config.wake_word.model).stem))
            yield link

    async with SpeechServer.running(config.esphome) as server:
        yield dial


def _output(device: EsphomeDevice, server: SpeechServer) -> Speaker | MediaPlayer | None:
    if device.features & Feature.SPEAKER:
        return Speaker(device)
    players = [each for each in device.entities if isinstance(each, api.MediaPlayerInfo)]
    if players and device.features & Feature.ANNOUNCE:
        # It does not say which one its voice assistant uses.
        return MediaPlayer(device, max(players, key=_takes_announcements), server)
    return None


def _music(device: EsphomeDevice, server: SpeechServer) -> MusicPlayer | Obstacle:
    for entity in device.entities:
        if isinstance(entity, api.MediaPlayerInfo) and (wanted := music_format_for(entity)):
            return MusicPlayer(device, entity, wanted, server)
    return Obstacle.SPEECH_ONLY


def _takes_announcements(player: api.MediaPlayerInfo) -> bool:
    purposes = {offer.purpose for offer in player.supported_formats}
    return api.MediaPlayerFormatPurpose.ANNOUNCEMENT in purposes
