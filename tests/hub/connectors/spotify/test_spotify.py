"""Spotify by name, in a kitchen that has a Connect speaker of its own."""

import asyncio
import logging
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from typer.testing import CliRunner

from roomtone.commands.connect import spotify as command
from roomtone_hub.config.music import SPOTIFY_LOGIN
from roomtone_hub.connectors.spotify import account
from roomtone_hub.connectors.spotify.account import read_login
from tests.kit.fake_spotify import CLIENT_ID, sign_in
from tests.kit.music_home import Home, write_tone

PLAY, TOKEN = "PUT /me/player/play", "POST /api/token"
SIGN_IN_AGAIN = "The Spotify sign-in has expired. Run roomtone connect spotify on the hub."


@pytest.fixture
def home(tmp_path, spotify, music_folder):
    speakers = {"kitchen": "hi-fi", "office": "Desk"}
    settings = {"program": str(tmp_path / "absent"), "speakers": speakers}
    home = Home(tmp_path, folder=music_folder, spotify=settings)
    sign_in(home)
    return home.running()


def refusal(status, message, reason=None, **headers):
    error = {"status": status, "message": message, "reason": reason}
    return httpx.Response(status, json={"error": error}, headers=headers)


async def test_each_kind_is_found_by_name(home, spotify):
    for words, (what, body) in {
        "yesterday": ("Yesterday by The Beatles", {"uris": ["spotify:track:Yesterday"]}),
        "queen": ("Queen", {"context_uri": "spotify:artist:Queen"}),
        "queen by perfume genius": ("Queen by Perfume Genius", {"uris": ["spotify:track:Queen"]}),
        "abbey road": (
            "the album Abbey Road by The Beatles",
            {"context_uri": "spotify:album:AbbeyRoad"},
        ),
        "road trip": ("the playlist Road Trip", {"context_uri": "spotify:playlist:RoadTrip"}),
        "family mix": ("the playlist Family Mix", {"context_uri": "spotify:playlist:FamilyMix"}),
        "some jazz on spotify": (
            "the playlist Late Night Jazz",
            {"context_uri": "spotify:playlist:LateNightJazz"},
        ),
        "my liked songs": ("your liked songs", {"uris": ["spotify:track:Yesterday"]}),
    }.items():
        assert await home.say(f"play {words}") == f"Playing {what}."
        assert [one for one in spotify.commands if one[0] == "play"][-1] == ("play", "hifi", body)
    assert await home.say("play polka") == "I couldn't find polka."
    assert "a room called shed" in await home.say("play queen in the shed")


async def test_what_the_folder_has_is_not_asked_of_spotify(home, spotify):
    assert await home.say("play some jazz") == "Playing Jazz."
    assert not spotify.requests
    await home.say("play queen")
    await home.hears()
    await home.say("play adele")
    await home.hears(kitchen=600)
    assert not spotify.is_playing


async def test_the_room_s_own_speaker_takes_every_command(home, spotify):
    await home.say("play queen")
    assert await home.say("what's playing") == "This is Yesterday by The Beatles."
    for text, name, sent in [
        ("next", "next", {}),
        ("previous", "previous", {}),
        ("play that again", "seek", {"position_ms": "0"}),
        ("shuffle", "shuffle", {"state": "true"}),
        ("repeat on", "repeat", {"state": "context"}),
        ("turn the music up", "volume", {"volume_percent": "50"}),
        ("mute", "volume", {"volume_percent": "0"}),
        ("unmute", "volume", {"volume_percent": "50"}),
        ("stop", "pause", {}),
        ("resume", "play", {}),
    ]:
        assert not (await home.reply(text)).failed
        assert spotify.commands[-1] == (name, "hifi", sent)
    spotify.active = None
    await asyncio.sleep(60)
    assert not home.music.playing()
    spotify.requests.clear()
    await asyncio.sleep(600)
    assert not spotify.requests


async def test_a_request_does_not_inherit_shuffle_or_repeat(home, spotify):
    await home.say("play queen on shuffle on repeat")
    assert spotify.modes == {"shuffle": "true", "repeat": "context"}
    await home.say("put this song on repeat")
    await home.say("play abbey road")
    assert spotify.modes == {"shuffle": "false", "repeat": "off"}


async def test_a_speaker_that_takes_no_commands_is_named_as_one(home, spotify):
    spotify.devices.append({"id": None, "name": "Desk", "is_restricted": True})
    spotify.is_playing = True
    assert await home.say("play queen", "office") == "Desk doesn't take commands through Spotify."


async def test_a_command_allows_for_what_the_app_has_just_done(home, spotify):
    await home.say("play queen")
    assert await home.say("resume") == "Resuming."
    assert [name for name, *_ in spotify.commands].count("play") == 1
    await home.say("pause")
    await asyncio.sleep(6)
    spotify.is_playing = True
    await home.say("pause")
    assert not spotify.is_playing


async def test_the_folder_is_not_forgotten_for_spotify(tmp_path, spotify):
    write_tone(tmp_path / "music/Nena/Kino.wav", 300, 1)
    settings = {"program": str(tmp_path / "absent")}
    async with Home(tmp_path, folder=tmp_path / "music", spotify=settings).running() as home:
        assert await home.say("play polka") == "I couldn't find polka."
        assert "isn't signed in" in await home.say("play polka on spotify")
        write_tone(tmp_path / "music/Polka Party.wav", 400, 1)
        sign_in(home)
        await asyncio.sleep(70)
        spotify.replies = {"GET /search": refusal(429, "Too many requests")}
        assert await home.say("play polka") == "Playing Polka Party."


async def test_the_one_stream_is_taken_only_after_a_yes(home, spotify):
    spotify.devices += [{"id": "desk", "name": "Desk"}, {"id": "phone", "name": "Jo's phone"}]
    spotify.active, spotify.is_playing = "phone", True
    assert "playing on Jo's phone" in await home.say("play queen")
    assert await home.say("yes please") == "Playing Queen."
    question = "Spotify is playing in the kitchen, and it has only one stream. Shall I take it?"
    assert await home.say("play yesterday", "office") == question
    assert await home.say("no", "office") == "I've left it playing."
    assert spotify.active == "hifi"
    await home.say("play yesterday", "office")
    await home.say("yes", "office")
    assert [music.rooms for music in home.music.playing()] == [("office",)]
    assert await home.say("move it to the kitchen", "office") == "Moved to the kitchen."
    await asyncio.sleep(1)
    assert (spotify.active, spotify.is_playing) == ("hifi", True)
    assert "can't group" in await home.say("add the office")


async def test_each_failure_has_its_reason(home, spotify):
    for operation, reply, reason in [
        (PLAY, refusal(403, "Premium required", "PREMIUM_REQUIRED"), "needs Spotify Premium"),
        (PLAY, refusal(404, "No active device found", "NO_ACTIVE_DEVICE"), "lost the speaker"),
        (PLAY, refusal(403, "Restriction violated"), "won't allow that"),
        (PLAY, httpx.Response(502, text="<html>Bad gateway"), "can't reach Spotify"),
        (PLAY, httpx.ConnectTimeout("timed out"), "can't reach Spotify"),
        ("GET /search", httpx.Response(200, text="<html>Sign in to Wi-Fi"), "made no sense"),
        ("GET /search", httpx.Response(403, text="the user may not be registered."), "app's users"),
        ("GET /me/player/devices", httpx.Response(200, json={"devices": []}), "can't see hi-fi"),
        (PLAY, refusal(429, "Too many requests", "QUOTA_EXCEEDED"), "used up its quota"),
    ]:
        spotify.replies = {operation: reply}
        answer = await home.reply("play queen")
        assert reason in answer.text
        assert answer.failed
        assert not home.music.playing()


async def test_it_waits_as_long_as_spotify_asks(home, spotify):
    spotify.replies = {PLAY: refusal(429, "Too many requests", **{"Retry-After": "120"})}
    assert await home.say("play queen") == "Spotify is limiting requests. Try again in 2 minutes."
    spotify.replies, spotify.requests = {}, []
    await asyncio.sleep(100)
    assert "limiting" in await home.say("play queen")
    assert not spotify.requests
    await asyncio.sleep(20)
    assert await home.say("play queen") == "Playing Queen."


async def test_tokens_are_refreshed_kept_and_never_logged(home, spotify, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    await home.say("play queen")
    spotify.token = "another"
    assert await home.say("play queen") == "Playing Queen."
    assert read_login(tmp_path).refresh_token == "refresh-2"
    spotify.token = "again"
    spotify.replies = {TOKEN: httpx.Response(200, json={"access_token": "again"})}
    assert await home.say("play queen") == "Playing Queen."
    assert read_login(tmp_path).refresh_token == "refresh-2"
    assert "refresh-" not in caplog.text
    assert "access-" not in caplog.text


async def test_expiry_is_announced_a_week_ahead_and_cured_without_a_restart(home, spotify):
    home.set_clock(days=170)
    await home.say("play queen")
    assert home.status("Spotify").ok
    home.set_clock(days=5)
    for _ in range(2):
        await home.say("play queen")
    assert home.said() == [home.status("Spotify").detail]
    assert "expires in 6 days" in home.said()[0]
    spotify.token, spotify.refreshes = None, -1
    for _ in range(2):
        assert await home.say("play queen") == SIGN_IN_AGAIN
    assert spotify.requests.count(TOKEN) == 2
    spotify.refreshes = 0
    sign_in(home)
    assert await home.say("play queen") == "Playing Queen."


async def test_a_missing_program_comes_with_how_to_get_it(home):
    assert "go-librespot program" in await home.say("play queen in the bedroom")
    status = home.status("Spotify Connect")
    assert not status.ok
    assert "github.com/devgianlu/go-librespot/releases" in status.detail


@pytest.fixture
def connect(tmp_path, spotify, monkeypatch):
    (config := tmp_path / "roomtone.toml").write_text('data_dir = "data"\ntimezone = "UTC"')

    def run(pasted, *arguments):
        class SignIn(account.OAuthFlow):
            def __init__(self, client_id):
                super().__init__(client_id)
                query = dict(parse_qsl(urlsplit(self.address).query))
                spotify.challenge = query["code_challenge"]
                monkeypatch.setattr(command, "_ask", lambda _: pasted.format(**query))

        with monkeypatch.context() as patch:
            patch.setattr(account, "OAuthFlow", SignIn)
            return CliRunner().invoke(command.app, [*arguments, "--config", str(config)])

    return run


def test_signing_in_by_pasting_the_address(connect, tmp_path):
    result = connect("'{redirect_uri}?code=the-code&state={state}#_=_' ", CLIENT_ID)
    assert result.exit_code == 0
    for words in ("voice control", "mixing", "unofficial", "live service", "Hi-Fi"):
        assert words in result.output
    assert (tmp_path / "data" / SPOTIFY_LOGIN).stat().st_mode & 0o777 == 0o600
    assert connect("{redirect_uri}?code=the-code&state={state}").exit_code == 0  # the same app
    connect("", "--forget")
    assert read_login(tmp_path / "data") is None


@pytest.mark.parametrize(
    ("pasted", "cure"),
    [
        ("{redirect_uri}?code=the-code&state=other", "from an earlier try"),
        ("{redirect_uri}?error=access_denied&state={state}", "did not sign you in"),
        ("{redirect_uri}?code=stale&state={state}", "used or too old"),
        ("", "has no code"),
    ],
)
def test_a_wrong_address_signs_nobody_in(connect, tmp_path, pasted, cure):
    assert cure in str(connect(pasted, CLIENT_ID).exception)
    assert read_login(tmp_path / "data") is None


async def test_a_song_is_queued_and_the_rest_is_refused_plainly(home, spotify):
    await home.say("play abbey road")
    for text, reply in {
        "what comes next": "There's nothing else in the queue.",
        "play killer queen next": "Added Killer Queen by Queen to the queue.",
        "what's next": "Next is Killer Queen by Queen.",
        "add abbey road to the queue": "Spotify only lets me queue one song at a time.",
        "clear the queue": "Spotify only lets me add to its queue and skip. Use its app for that.",
        "skip forty songs": "On Spotify I can skip up to 10 tracks at a time.",
        "skip two": "Skipped 2.",
    }.items():
        assert await home.say(text) == reply
    assert [name for name, *_ in spotify.commands][-3:] == ["queue", "next", "next"]
    spotify.replies["GET /me/player/queue"] = refusal(403, "Insufficient client scope")
    assert "run roomtone connect spotify" in await home.say("what's in the queue")


async def test_a_seek_counts_from_where_spotify_is_and_stays_in_the_track(home, spotify):
    await home.say("play yesterday")
    for text, position_ms in {"skip ahead 30 seconds": 80_000, "go back two minutes": 0}.items():
        await asyncio.sleep(6)
        spotify.progress_ms = 50_000
        await home.say(text)
        assert spotify.progress_ms == pytest.approx(position_ms, abs=100)
    assert (await home.say("jump to ten minutes")).startswith("That's past the end.")
    spotify.progress_ms = 190_000
    await asyncio.sleep(6)
    assert await home.say("stop after this song") == "I'll stop at the end of this track."
    await asyncio.sleep(11)
    assert not spotify.is_playing
