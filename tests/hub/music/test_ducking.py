import asyncio

import pytest

from roomtone_hub.music.room_playback import Obstacle
from tests.hub.music.conftest import hum
from tests.kit.rooms import until
from tests.kit.toy_home import Home


async def test_it_dips_from_the_wake_to_the_end_of_the_reply(home):
    hall = await home.humming_room()
    usual_db = hall.music_db
    assert usual_db > -20
    await hall.say("turn on the hall lamp")
    assert hall.music_db == usual_db - 20
    assert await hall.heard() == "turned on the hall lamp"
    assert set(hall.music_under_speech_db) == {usual_db - 20}
    assert hall.music_db == usual_db


async def test_a_timer_rings_over_it(home):
    hall = await home.humming_room()
    usual_db = hall.music_db
    await home.hub.responder.ask("set a timer for 2 seconds", "hall")
    await until(lambda: len(hall.music_under_speech_db) > 100)
    assert hall.sounded_at
    assert set(hall.music_under_speech_db[1:]) == {usual_db - 20}


async def _fail(*_, **__):
    raise RuntimeError("it broke")


async def _hang(*_, **__):
    await asyncio.sleep(3600)


FAILURES = {
    "the transcriber fails": lambda home: (home.engines.transcriber, "transcribe", _fail),
    "the transcriber hangs": lambda home: (home.engines.transcriber, "transcribe", _hang),
    "the skill fails": lambda home: (type(home.hub.responder), "carry_out", _fail),
    "the voice fails": lambda home: (home.engines.voice, "say", _fail),
    "the voice hangs": lambda home: (home.engines.voice, "say", _hang),
}


@pytest.mark.parametrize("failure", FAILURES)
async def test_the_level_returns_when_a_stage_fails(home, monkeypatch, failure):
    hall = await home.humming_room()
    usual_db = hall.music_db
    monkeypatch.setattr(*FAILURES[failure](home))
    await hall.say()
    assert hall.music_db < usual_db
    await hall.utter("set a timer for 47 minutes")
    await until(lambda: hall.music_db == usual_db, within_s=45)


async def test_the_level_returns_when_nothing_is_said_or_the_link_breaks(home):
    hall = await home.humming_room()
    usual_db = hall.music_db
    await hall.say()
    assert hall.music_db < usual_db
    await until(lambda: hall.music_db == usual_db, within_s=10)

    await hall.say()
    next(link for link in home.hub.switchboard.links() if link.room == "hall")._connection.close()
    await until(lambda: not hall.core.connected)
    await until(lambda: hall.music_db == usual_db, within_s=3)


async def test_coming_back_up_keeps_the_volume_that_was_just_asked_for(home):
    hall = await home.humming_room()
    await home.hub.switchboard.set_volume("hall", 100, muted=False)
    await asyncio.sleep(0.2)
    full_db = hall.music_db
    await hall.say("set the volume to 50 percent")
    await hall.heard()
    assert hall.music_db == full_db - 12


async def test_a_muted_room_is_silent_until_it_is_unmuted(home):
    hall = await home.humming_room()
    usual_db = hall.music_db
    await home.hub.switchboard.set_volume("hall", None, muted=True)
    await until(lambda: hall.music_db < -90, within_s=0.2)
    await home.hub.switchboard.set_volume("hall", None, muted=False)
    await until(lambda: hall.music_db == usual_db, within_s=0.2)


async def test_quiet_hours_turn_it_down(home):
    usual_db = (hall := await home.humming_room()).music_db
    await home.stop_hub()
    home.settings = {"quiet_hours": {"between": "15:00-16:00", "volume": 50}}
    await home.start_hub()
    home.playback.play(hum(), ["hall"])
    await asyncio.sleep(4)
    assert hall.music_db == usual_db - 12


async def test_satellites_without_music_say_why_and_keep_working(tmp_path):
    async with Home(tmp_path) as home:
        hall, playback = await home.own_satellite("hall"), home.hub.switchboard.playback
        playback.play(hum(), ["hall", "kitchen"])
        reasons = [playback.obstacle(room) for room in ("hall", "kitchen", "attic")]
        assert reasons == [Obstacle.SPEECH_ONLY, Obstacle.SPEECH_ONLY, Obstacle.NO_SPEAKER]
        assert playback.rooms() == []
        await hall.say("turn on the hall lamp")
        assert await hall.heard() == "turned on the hall lamp"
