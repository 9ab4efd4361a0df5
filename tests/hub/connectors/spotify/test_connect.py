"""Spotify Connect, with a stand-in process for go-librespot."""

import asyncio
import json
import shlex
import sys
from contextlib import asynccontextmanager

import httpx
import pytest

from benchmarks import librespot_stand_in
from tests.kit.fake_spotify import sign_in
from tests.kit.music_home import Home, until

pytestmark = pytest.mark.real_time

SILENT = "Spotify is signed in but won't play any track here"


class App:
    """The Spotify app, with the kitchen's speaker in its list."""

    def __init__(self, data_dir, client):
        self._data_dir, self._client = data_dir, client

    def config(self):
        (file,) = self._data_dir.glob("spotify/*/config.yml")
        return json.loads(file.read_bytes())

    async def ask(self, path, **body):
        url = f"http://127.0.0.1:{self.config()['server']['port']}{path}"
        method = "GET" if path == "/status" else "POST"
        return (await self._client.request(method, url, json=body)).json()

    async def until_paused(self):
        async with asyncio.timeout(10):
            while not (await self.ask("/status"))["paused"]:  # noqa: ASYNC110
                await asyncio.sleep(0.05)


@pytest.fixture
def home(tmp_path, spotify, music_folder, monkeypatch):
    monkeypatch.setattr("roomtone_hub.music.jukebox.ANSWER_WITHIN_S", 20)
    program = tmp_path / "go-librespot"
    command = shlex.join([sys.executable, librespot_stand_in.__file__])
    program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
    program.chmod(0o700)
    settings = {"program": str(program), "rooms": ["kitchen"]}
    home = Home(tmp_path, folder=music_folder, spotify=settings)
    sign_in(home)

    @asynccontextmanager
    async def running():
        async with home.running(), httpx.AsyncClient(trust_env=False) as client:
            home.app = App(tmp_path, client)
            spotify.devices.append({"id": "Kitchen", "name": "Kitchen"})
            spotify.librespots.add("Kitchen")
            spotify.on_play = lambda device, before: home.app.ask("/app/play")
            await until(lambda: home.status("Spotify Connect").detail.endswith("Kitchen."))
            yield home

    return running()


async def test_a_room_is_a_speaker_in_the_app(home):
    assert home.app.config()["server"]["address"] == "127.0.0.1"
    began = asyncio.get_running_loop().time()
    await home.app.ask("/app/play")
    await home.hears(kitchen=1100)
    assert await home.say("what's playing") == "This is Song 0 by Band."
    written_s = (await home.app.ask("/app/look"))["tenths"] / 10
    assert written_s < asyncio.get_running_loop().time() - began + 3  # the hub sets the pace
    assert await home.say("jump to 30 seconds") == "Jumping to 30 seconds."
    await until(lambda: home.music.session_in("kitchen").progress().position_s >= 30)
    assert (
        await home.say("skip ahead 30 seconds") == "That's past the end. This one is 1 minute long."
    )
    assert await home.say("play yesterday next") == "Added Yesterday by The Beatles to the queue."
    seen = await home.app.ask("/app/look")
    assert (seen["tenths"] >= 300, seen["queued"]) == (True, ["spotify:track:Yesterday"])
    await home.say("next")
    await home.hears(kitchen=1200)
    home.playback.pause_in("kitchen")  # as a satellite's button does
    await home.app.until_paused()
    await home.app.ask("/player/resume")
    await home.hears(kitchen=1200)
    await home.say("put this song on repeat")
    assert (await home.app.ask("/status"))["repeat_track"]
    await home.say("previous")
    await home.hears(kitchen=1100)
    await home.app.ask("/app/leave")
    await home.hears()
    assert not home.music.playing()


async def test_by_name_in_any_room_once_one_has_been_picked(home):
    assert "can't see Kitchen. Pick it once" in await home.say("play queen")
    await home.app.ask("/app/look")
    assert await home.say("play queen in the bedroom") == "Playing Queen in the bedroom."
    await home.hears(bedroom=1100)
    assert "playing in the bedroom" in await home.say("play yesterday")
    assert await home.say("yes") == "Playing Yesterday by The Beatles."
    await home.hears(kitchen=1100)
    await home.say("play it everywhere")
    await home.hears(kitchen=1100, bedroom=1100, living_room=1100)
    await home.say("play adele")
    await home.app.until_paused()


async def test_songs_come_in_a_context_and_an_idle_player_is_shuffled(home, spotify):
    await home.app.ask("/app/look")
    await home.say("play abbey road on shuffle")
    assert spotify.modes["shuffle"] == "true"
    for words, context in [
        ("yesterday", "album:WithYesterday"),
        ("my liked songs", "user:jo:collection"),
    ]:
        await home.say(f"play {words}")
        body = [body for name, _, body in spotify.commands if name == "play"][-1]
        assert body == {
            "context_uri": f"spotify:{context}",
            "offset": {"uri": "spotify:track:Yesterday"},
        }


async def test_tracks_follow_each_other_to_the_very_end(home):
    await home.app.ask("/app/play", tenths=6)
    await until(home.music.playing)
    await until(lambda: not home.music.playing())
    assert home.speakers["kitchen"].pitches == [1100, 1200, 1300]
    assert not home.said()


async def test_a_crashed_player_is_restarted_with_one_reason(home):
    await home.app.ask("/app/play")
    await until(home.music.playing)
    await home.app.ask("/app/crash")
    await until(home.said)
    assert not home.music.playing()
    await until(lambda: home.status("Spotify Connect").detail.endswith("Kitchen."))
    await home.app.ask("/app/play")
    await home.hears(kitchen=1100)
    assert home.said() == ["Spotify's player stopped, so I'm restarting it. Ask again in a moment."]


async def test_an_account_that_plays_nothing_is_told_so_once(home, monkeypatch):
    monkeypatch.setattr("roomtone_hub.connectors.spotify.receiver.SILENT_AFTER_S", 0.3)
    await home.say("play adele")
    for _ in range(2):
        await home.app.ask("/app/play", fault="silent")
        await asyncio.sleep(0.5)
    await until(home.said)
    assert (await home.say("play queen")).startswith(SILENT)
    assert [text[: len(SILENT)] for text in home.said()] == [SILENT]
    assert not home.status("Spotify Connect").ok
    await home.hears(kitchen=600)


@pytest.mark.parametrize("fault", ["skips", "refused"])
async def test_an_account_that_skips_every_track_is_stopped(home, fault):
    await home.app.ask("/app/play", fault=fault, tenths=1)
    await until(home.said)
    await home.app.until_paused()
    await asyncio.sleep(0.5)
    assert [text[: len(SILENT)] for text in home.said()] == [SILENT]
    assert not home.music.playing()
