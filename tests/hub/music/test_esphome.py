import asyncio
import contextlib
import re

import pytest
from aioesphomeapi import MediaPlayerCommand
from aioesphomeapi import api_pb2 as pb

from roomtone_hub.music.room_playback import Obstacle
from roomtone_hub.music.stream import StreamState
from roomtone_models.audio import RATE, level_db, to_float
from roomtone_sim.records import Ruler
from tests.kit.esphome_home import Home, assert_working
from tests.kit.fake_esphome import Device, decode, fetch
from tests.kit.rooms import until


class Player(Device):
    def __init__(self, **kind):
        super().__init__(**kind)
        self.music_urls, self.stops, self.has_media_pipeline = [], 0, True

    def _handle(self, message, wire):
        if isinstance(message, pb.MediaPlayerCommandRequest) and not message.announcement:
            self.music_urls += filter(None, [message.media_url])
            self.stops += message.command == MediaPlayerCommand.STOP
        for answer in super()._handle(message, wire):
            if hasattr(answer, "supported_formats") and not self.has_media_pipeline:
                del answer.supported_formats[0]
            yield answer


@pytest.fixture
def home(tmp_path):
    return Home(tmp_path)


async def listen(url, seconds):
    """Return the status, and the file so far."""
    events = []
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds), contextlib.aclosing(fetch(url)) as answer:
            async for event in answer:
                events.append(event)
    return events[0].status_code, b"".join(event.data for event in events[1:])


async def test_it_fetches_flac_from_a_secret_address_and_resumes_where_it_was(home):
    player, ruler = await home.with_device(Player()), Ruler(16)
    await home.hub.switchboard.set_volume("kitchen", 50, muted=False)
    stream = home.hub.switchboard.playback.play(ruler, ["kitchen", "hall"])
    await until(lambda: player.music_urls)
    assert re.fullmatch(r"http://127.0.0.1:\d+/[\w-]{22}\.flac", player.music_urls[0])
    kind, samples = decode((await listen(player.music_urls[0], 3))[1])
    assert kind == ("flac", 44_100, 2)
    assert 3 < len(samples) / RATE < 5
    assert round(level_db(samples)) == -16 - 12

    stream.pause()
    await until(lambda: player.stops, within_s=0.5)
    assert (await listen(player.music_urls[0], 1))[0] == 404
    paused_s = stream.heard_frames / 44_100
    stream.resume()
    await until(lambda: len(player.music_urls) == 2)
    _, samples = decode((await listen(player.music_urls[1], 1))[1])
    assert paused_s - 0.3 < ruler.place_s(to_float(samples[:1600]), RATE) <= paused_s


async def test_it_answers_during_music_and_stopping_it_at_the_device_pauses(home):
    player = await home.with_device(Player())
    stream = home.hub.switchboard.playback.play(Ruler(2), ["kitchen"])
    await until(lambda: player.music_urls)
    await asyncio.gather(listen(player.music_urls[0], 15), assert_working(player))
    await until(lambda: stream.state is StreamState.PAUSED, within_s=2)


async def test_a_firewall_is_named(home, caplog):
    await home.with_device(Player())
    stream = home.hub.switchboard.playback.play(Ruler(2), ["kitchen"])
    await until(lambda: stream.state is StreamState.PAUSED)
    assert "firewall" in caplog.text


async def test_a_player_for_announcements_alone_is_given_no_music(home):
    player = Player()
    player.has_media_pipeline = False
    await home.with_device(player)
    assert home.hub.switchboard.playback.obstacle("kitchen") is Obstacle.SPEECH_ONLY


async def test_a_player_that_lists_no_formats_is_given_mp3(home):
    player = await home.with_device(Player(on_linux=True))
    home.hub.switchboard.playback.play(Ruler(2), ["kitchen"])
    await until(lambda: player.music_urls)

    kind, samples = decode((await listen(player.music_urls[0], 2))[1])
    assert kind == ("mp3", 48_000, 2)
    assert level_db(samples) > -30
