import asyncio
import re
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest

from roomtone_hub.music.podcasts import MOST_EPISODES, episodes_in
from roomtone_hub.support.tasks import Tasks
from tests.kit.music_home import Home, until, write_tone

TITLES = {1: "Owls", 2: "Tides &amp; Moons", 3: "Bridges"}


def item(number, title, url="http://127.0.0.1"):
    date = format_datetime(datetime(2020, 1, 1, tzinfo=UTC) + timedelta(days=number))
    return (
        f"<item><title>{title}</title><guid>{number}</guid><pubDate>{date}</pubDate>"
        f"<itunes:episode>{number}</itunes:episode><itunes:duration>0:01:00</itunes:duration>"
        f'<enclosure url="{url}/{number}.mp3?a=1&amp;b=2" type="audio/mpeg"/></item>'
    )


def feed(items):
    space = 'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd"'
    return f'<rss version="2.0" {space}><channel>{"".join(items)}</channel></rss>'.encode()


class Host:
    """Each episode is a minute of its own tone."""

    def __init__(self, folder):
        self._folder, self.tasks = folder, Tasks()
        self.feed_answer, self.takes_ranges, self.most_bytes = None, True, None

    async def serve(self, reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            request = (await reader.readuntil(b"\r\n\r\n")).decode()
            if self.feed_answer == "hang" and " /feed " in request:
                await reader.read()
            else:
                writer.write(self._answer(request))
                await writer.drain()
        writer.close()

    def _answer(self, request):
        path, head = request.split()[1].partition("?")[0], "200 OK"
        if path == "/feed":
            body = feed(item(*one, self.url) for one in reversed(TITLES.items()))
            return self.feed_answer or b"HTTP/1.0 200 OK\r\n\r\n" + body
        body = (self._folder / path[1:]).read_bytes()
        if self.takes_ranges and (asked := re.search(r"Range: bytes=(\d+)", request)):
            head = f"206 Partial\r\nContent-Range: bytes {asked[1]}-{len(body) - 1}/{len(body)}"
            body = body[int(asked[1]) :]
        head = f"HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {len(body)}\r\n\r\n"
        return head.encode() + body[: self.most_bytes]


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    folder = tmp_path_factory.mktemp("episodes")
    for number in TITLES:
        write_tone(folder / f"{number}.mp3", 200 + 100 * number, 60)
    return folder


@pytest.fixture
def host(tmp_path, audio):
    @asynccontextmanager
    async def serving():
        host = Host(audio)
        server = await asyncio.start_server(
            lambda *ends: host.tasks.start(host.serve(*ends)), "127.0.0.1", 0
        )
        host.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        show = {"name": "Night Shift", "url": f"{host.url}/feed"}
        host.home = lambda: Home(tmp_path, podcast=[show]).running()
        try:
            yield host
        finally:
            server.close()
            await host.tasks.aclose()

    return serving()


async def test_an_episode_is_found_by_age_number_or_title(host):
    async with host.home() as home:
        for text, reply, pitch in [
            ("play the night shift podcast", "Playing Bridges, from Night Shift.", 500),
            ("previous episode", "Going back.", 400),
            ("play episode one of night shift", "Playing Owls, from Night Shift.", 300),
            (
                "play the episode about tides from night shift",
                "Playing Tides & Moons, from Night Shift.",
                400,
            ),
            ("play the night shift episode on owls", "Playing Owls, from Night Shift.", 300),
            ("next episode", "Skipped.", 400),
            ("play episode 9 of night shift", "I couldn't find episode 9 of Night Shift.", 400),
            ("play the latest episode of night shift", "Playing Bridges, from Night Shift.", 500),
            ("play the day shift podcast", "I couldn't find day shift.", 500),
        ]:
            assert await home.say(text) == reply
            await asyncio.sleep(0.6)
            await home.hears(kitchen=pitch)


@pytest.mark.parametrize("takes_ranges", [True, False])
async def test_an_episode_goes_on_after_a_restart_though_its_feed_is_dead(host, takes_ranges):
    host.takes_ranges = takes_ranges
    async with host.home() as home:
        await home.say("play episode 2 of night shift")
        await home.say("jump to 55 seconds")
    host.feed_answer = "hang"
    async with host.home() as home:
        assert await home.say("continue my podcast") == "Resuming Tides & Moons, from Night Shift."
        await asyncio.sleep(7.5)
        await home.hears(kitchen=400)
        await asyncio.sleep(2)
        assert home.in_the_air() == {"kitchen": 500}
        home.set_clock(hours=1)
        assert await home.say("play the latest night shift episode") == (
            "Playing Bridges, from Night Shift."
            " Its feed isn't answering, so there may be a newer one."
        )


async def test_a_download_that_breaks_goes_on_from_the_same_place(host, audio):
    host.most_bytes = (audio / "3.mp3").stat().st_size // 5
    async with host.home() as home:
        await home.say("play night shift")
        await until(lambda: home.position_s() > 16)
        await home.hears(kitchen=500)
        assert not home.said()


async def test_a_download_that_is_lost_is_told_and_keeps_its_place(host, audio):
    host.most_bytes, host.takes_ranges = (audio / "3.mp3").stat().st_size // 5, False
    async with host.home() as home:
        await home.say("play night shift")
        await until(home.said, 60)
        assert home.said() == ["I lost Bridges, and couldn't get it back."]
        assert await home.say("play night shift") == "Resuming Bridges, from Night Shift."


async def test_a_bad_feed_gets_its_reason_in_time(host):
    clock = asyncio.get_running_loop().time
    async with host.home() as home:
        for host.feed_answer, reason in {
            b"HTTP/1.0 503 Busy\r\n\r\n": "Its feed isn't answering.",
            b"HTTP/1.0 404 Gone\r\n\r\n": "Check its address in the settings.",
            b"HTTP/1.0 200 OK\r\n\r\n<html>Hello</html>": "no episodes that I can play.",
            "hang": "is slow to answer.",
        }.items():
            began, reply = clock(), await home.reply("play night shift")
            assert (reason in reply.text, reply.failed, clock() - began < 3) == (True, True, True)


@pytest.mark.parametrize("step", [1, -1])
def test_a_long_feed_in_either_order_gives_its_newest(step):
    episodes = episodes_in(feed([item(number, "A & B") for number in range(1, 501)][::step]))
    assert [one.number for one in episodes] == list(range(501 - MOST_EPISODES, 501))
    assert (episodes[0].url, episodes[0].length_s) == ("http://127.0.0.1/401.mp3?a=1&b=2", 60)


def test_a_feed_cannot_name_a_file():
    assert episodes_in(feed([item(1, "Secret", "file:///music")])) == []


@pytest.mark.parametrize("title", ["Jo&#8217;s", "Jo&amp;#8217;s", "<![CDATA[Jo&#8217;s]]>"])
def test_a_title_is_said_without_its_escapes(title):
    assert episodes_in(feed([item(1, title)]))[0].title == "Jo\u2019s"
