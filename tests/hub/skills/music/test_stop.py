"""A bare "stop", spoken to a real hub."""

import asyncio

from tests.kit import tones
from tests.kit.music_home import Speaker, until
from tests.kit.toy_home import Home


async def test_stop_ends_a_ring_first_and_the_music_next(tmp_path, music_folder):
    tones.forget_words()
    home = Home(tmp_path)
    home.settings = {"music": {"folder": music_folder}}
    async with home, home.hub.switchboard.playback.connected("kitchen", Speaker(), lambda: 1):
        await home.hub.music.folder.scanned.wait()
        await home.hub.responder.ask("play kind of blue", "kitchen")
        await home.hub.responder.ask("set a timer for one second", "kitchen")
        await until(lambda: home.hub.switchboard.was_busy("kitchen"))
        await asyncio.sleep(2)
        for is_paused in (False, True):
            await home.kitchen.say("stop")
            await asyncio.sleep(5)
            assert not home.hub.switchboard.was_busy("kitchen")
            assert [music.paused for music in home.hub.music.playing()] == [is_paused]
