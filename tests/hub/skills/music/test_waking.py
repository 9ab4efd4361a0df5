import asyncio
import shutil

import pytest

from tests.kit.music_home import Home, write_tone

SET = "wake me in 10 minutes with "


@pytest.fixture(autouse=True)
def short_rings(monkeypatch):
    monkeypatch.setattr("roomtone_hub.skills.alarms.skill.RINGS_FOR_S", 16)


def rings(home):
    return [text.partition(". ")[2] for _, text in home.rings]


async def test_it_outlasts_a_restart_and_can_be_snoozed_and_stopped(tmp_path, music_folder):
    async with Home(tmp_path, folder=music_folder).running() as home:
        assert (await home.say(f"{SET}my dinner playlist")).endswith(
            "It will play the playlist Dinner."
        )
    async with Home(tmp_path, folder=music_folder).running() as home:
        await asyncio.sleep(600)
        for text in ("snooze", "stop"):
            await home.hears(kitchen=700)
            await home.say(text)
            await home.hears()
            await asyncio.sleep(9 * 60)
        assert (home.rings, home.services.timers.agenda.appointments) == ([], ())


@pytest.mark.parametrize(
    ("after_s", "text"),
    [(2, "turn off the alarm"), (2, "stop the alarm"), (2, "pause"), (18, "snooze"), (18, "stop")],
)
async def test_every_way_to_stop_it_leaves_the_room_quiet(home, after_s, text):
    await home.say(f"{SET}kind of blue")
    await asyncio.sleep(600 + after_s)
    assert home.in_the_air() == {"kitchen": 300}
    await home.say(text)
    await asyncio.sleep(30)
    assert (home.in_the_air(), home.rings) == ({}, [])


async def stall(stream, run, gain):
    await asyncio.Event().wait()


async def give_up(stream, run, gain):
    pass


@pytest.mark.parametrize("fault", ["gone", "silent", "short", stall, give_up])
async def test_the_bell_rings_whenever_the_music_does_not_sound(tmp_path, fault):
    hertz, seconds = 0 if fault == "silent" else 300, 2 if fault == "short" else 30
    write_tone(tmp_path / "music/Dawn.flac", hertz, seconds)
    async with Home(tmp_path, folder=tmp_path / "music").running() as home:
        await home.say("wake me to dawn in 30 seconds")
        if fault == "gone":
            shutil.rmtree(tmp_path / "music")
        elif callable(fault):
            home.speakers["kitchen"].play = fault
        await asyncio.sleep(30 + 11)
        assert rings(home) == ["I'm ringing because the music isn't playing."]
        assert not home.in_the_air()


async def test_it_is_heard_in_a_muted_room(home):
    gains, speaker = [], home.speakers["kitchen"]

    class Muted:
        async def play(self, stream, run, gain):
            gains.append(gain())
            await speaker.play(stream, run, gain)

    async with home.playback.connected("office", Muted(), lambda: 0):
        await home.say(f"{SET}so what", "office")
        await asyncio.sleep(602)
    assert gains == [0.25]
    await asyncio.sleep(11)  # its satellite has gone
    assert len(home.rings) == 1


async def test_what_cannot_play_is_said_at_once_and_the_alarm_is_still_set(home):
    for words, room, why in [
        ("my breakfast playlist", "kitchen", "I couldn't find breakfast."),
        ("adele on spotify", "bedroom", "An alarm can't use Spotify."),
        ("adele", "hall", "can only speak, not play music."),
    ]:
        assert (await home.say(SET + words, room)).endswith(f"{why} It will ring the bell.")
    await asyncio.sleep(601)
    assert len(home.rings) == 3


async def test_setting_it_again_changes_its_music_and_moving_it_does_not(home):
    for text in ("wake me at 7", "wake me at 7 with adele", "wake me with kind of blue at 7"):
        await home.say(text)
    assert "8 AM" in await home.say("change my alarm to 8")
    (alarm,) = home.services.timers.agenda.appointments
    assert "kind of blue" in alarm.music


async def test_its_sound_is_changed_alone(home):
    await home.say("wake me at 7 on weekdays")
    agenda = home.services.timers.agenda
    (bell,) = agenda.appointments
    assert "It will play Adele" in await home.say("change my alarm to play adele")
    assert "couldn't find" in await home.say("change my alarm to play zzz qqq")
    assert ["adele" in one.music for one in agenda.appointments] == [True]
    await home.say("change my alarm back to the bell")
    assert list(agenda.appointments) == [bell]
