import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
from pydantic import ValidationError

from roomtone_hub.config import Config
from roomtone_hub.support.tasks import Tasks
from tests.kit.music_home import Home, until, write_tone

INTERVAL = 4000


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("radio")
    for suffix in ("mp3", "aac"):
        write_tone(folder / f"tone.{suffix}", 900, 20, 22_050)
    return folder


class Transmitter:
    """Serves `pages` as they are, and at any other path a stream that lasts 20 s."""

    def __init__(self, audio):
        self.mp3 = (audio / "tone.mp3").read_bytes()
        self.pages, self.asked = {}, []
        self.is_dead, self.waits_s = False, 0
        self.tasks = Tasks()

    async def serve(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            self.asked.append(path := (await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
            await asyncio.sleep(self.waits_s)
            writer.write(self._answer(path))
            await writer.drain()
        writer.close()

    def _answer(self, path):
        if self.is_dead or path == "/gone":
            return b"HTTP/1.0 404 Not Found\r\n\r\n"
        if (page := self.pages.get(path)) is not None:
            page = page if isinstance(page, bytes) else page.encode()
            return b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(page), page)
        if path == "/shoutcast":
            return b"ICY 200 OK\r\ncontent-type: audio/mpeg\r\n\r\n" + self.mp3
        title = b"\x04" + "StreamTitle='Björk - It's Oh So Quiet';".encode().ljust(64, b"\0")
        parts = (self.mp3[at : at + INTERVAL] for at in range(0, len(self.mp3), INTERVAL))
        return b"HTTP/1.0 200 OK\r\nicy-metaint: %d\r\n\r\n%s" % (INTERVAL, title.join(parts))


@pytest.fixture
def home(tmp_path, audio):
    @asynccontextmanager
    async def running():
        radio = Transmitter(audio)
        server = await asyncio.start_server(
            lambda *ends: radio.tasks.start(radio.serve(*ends)), "127.0.0.1", 0
        )
        radio.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        station = {"name": "Jazz FM", "url": f"{radio.url}/listen", "aliases": ["the jazz one"]}
        try:
            async with Home(tmp_path, station=[station]).running() as home:
                home.radio = radio
                yield home
        finally:
            server.close()
            await radio.tasks.aclose()

    return running()


async def test_a_station_plays_by_name_and_gives_its_titles(home):
    assert await home.say("tune in to jazz f m") == "Playing Jazz FM."
    await home.hears(kitchen=900)
    await asyncio.sleep(5)
    assert await home.say("what's playing") == "This is It's Oh So Quiet by Björk, on Jazz FM."
    assert await home.say("next") == "That's live radio, so I can't do that."
    assert home.speakers["kitchen"].pitches == [900]
    await home.say("pause")
    await asyncio.sleep(60)
    await home.say("resume")
    await home.hears(kitchen=900)
    assert home.radio.asked == ["/listen"] * 2  # live again, and not a minute behind


async def test_a_station_is_switched_on_like_a_device(home):
    for text in ("turn on jazz fm", "put jazz fm on", "change the station to jazz fm"):
        assert await home.say(text) == "Playing Jazz FM."
    assert "don't know" in await home.say("turn on rock fm")


async def test_playlists_mirrors_and_old_servers_are_followed(home, audio):
    url, segment = home.radio.url, (audio / "tone.aac").read_bytes()
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXT-X-MEDIA-SEQUENCE:0\n#EXTINF:20,\n1.aac\n"
    for page, last in [
        (f"[playlist]\r\nFile1={url}/gone\r\nFile2={url}/live\r\n", "/live"),
        (f"\ufeff#EXTM3U\n#EXTINF:-1,Jazz\n{url}/shoutcast\n", "/shoutcast"),
        (hls + "#EXT-X-ENDLIST\n", "/1.aac"),
    ]:
        home.radio.pages = {"/listen": page, "/1.aac": segment}
        assert await home.say("put the radio on") == "Playing Jazz FM."
        await home.hears(kitchen=900)
        assert home.radio.asked[-1] == last


async def test_a_station_cannot_name_a_file_or_lead_in_circles(home, audio):
    hls = "#EXTM3U\n#EXT-X-TARGETDURATION:20\n#EXTINF:20,\n{}\n#EXT-X-ENDLIST\n"
    file = (audio / "tone.aac").as_uri()
    for page in (file, f"[playlist]\nFile1={file}", hls.format(file), "#\n/listen", "<html>"):
        home.radio.pages = {"/listen": page}
        assert (await home.say("play jazz fm")).startswith("I can't get Jazz FM.")
    assert not home.music.playing()


async def test_a_stream_that_breaks_is_fetched_again_and_a_dead_one_is_told_once(home):
    await home.say("play the jazz one")
    await asyncio.sleep(30)
    await home.hears(kitchen=900)
    assert (len(home.radio.asked), home.said()) == (2, [])
    home.radio.is_dead = True
    await asyncio.sleep(120)
    assert home.said() == ["I lost Jazz FM, and couldn't get it back."]
    assert await home.say("play jazz fm") == "I can't get Jazz FM. Its stream isn't answering."


async def test_a_pause_ends_the_tries_at_a_broken_stream(home):
    await home.say("play jazz fm")
    home.radio.is_dead = True
    await until(lambda: len(home.radio.asked) == 3)
    await asyncio.sleep(1)
    await home.say("pause")
    await asyncio.sleep(60)
    assert (len(home.radio.asked), home.said()) == (3, [])
    home.radio.is_dead = False
    await home.say("resume")
    await home.hears(kitchen=900)


async def test_a_slow_station_is_not_said_to_be_playing(home, monkeypatch):
    monkeypatch.setattr("roomtone_hub.music.jukebox.ANSWER_WITHIN_S", 0.05)
    home.radio.waits_s = 0.2
    assert await home.say("play jazz fm") == "I'm still getting that ready."
    await home.say("stop")
    await asyncio.sleep(3)
    assert not home.music.playing()
    home.radio.is_dead = True
    await home.say("play jazz fm")
    await until(home.said)
    assert home.said() == ["I can't get Jazz FM. Its stream isn't answering."]


def test_a_station_must_be_on_the_web():
    with pytest.raises(ValidationError, match="not a web address"):
        Config(music={"station": [{"name": "Home", "url": "file:///music/song.mp3"}]})


async def test_a_station_has_no_end_but_can_be_queued_behind(home):
    await home.say("play jazz fm")
    assert await home.say("go back a minute") == "That's live radio, so I can't do that."
    assert "has no end" in await home.say("stop after this song")
    assert (await home.say("play jazz fm next")).endswith("so say next when you want it.")
    assert await home.say("next") == "Skipped."


@pytest.mark.parametrize("dies_after_s", [0, 62])
async def test_an_alarm_rings_the_bell_when_its_station_dies(home, dies_after_s):
    assert (await home.say("wake me with the radio in a minute")).endswith("It will play Jazz FM.")
    await asyncio.sleep(dies_after_s)
    assert bool(home.in_the_air()) == bool(dies_after_s)
    home.radio.is_dead = True
    await until(lambda: home.rings, 61)
    assert home.rings[0][1].endswith("I'm ringing because the music isn't playing.")
