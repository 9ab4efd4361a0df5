import asyncio
import contextlib
from urllib.parse import urlsplit

import pytest

from roomtone_hub.config import Esphome
from roomtone_hub.satellites.esphome.speech_server import MAX_STRANGERS, SpeechServer
from tests.kit import tones
from tests.kit.fake_esphome import Device, decode, fetch
from tests.kit.rooms import until


@pytest.fixture
def server():
    return SpeechServer.running(Esphome(host="127.0.0.1", port=0))


async def status_of(url):
    response, *_ = [event async for event in fetch(url)]
    return response.status_code


async def test_speech_can_be_played_before_the_rest_is_synthesised(home):
    device = await home.with_device(Device())
    await asyncio.sleep(10)
    home.engines.voice.takes_s = 1.5
    announcing = asyncio.create_task(home.announce("Rain spreads east. It clears. Frost follows."))
    await until(lambda: device.urls)

    async with contextlib.aclosing(fetch(device.urls[0])) as download:
        response, first = await anext(download), await anext(download)
        assert dict(response.headers)[b"content-type"] == b"audio/flac"
        assert tones.understand(decode(first.data)[1]).startswith("rain spreads")
        assert not any("Frost" in text for text in home.engines.voice.requests)
    assert await announcing


async def test_each_line_has_its_own_url_which_then_expires(home):
    device = await home.with_device(Device())
    assert await home.announce("Hello.")
    assert await home.announce("Hello.")

    assert len(set(device.urls)) == 2
    assert [await status_of(url) for url in device.urls] == [404, 404]


async def test_nothing_else_is_served(server):
    with server.offering("", "flac", "audio/flac") as file:
        file.finish()
        root = file.url.rpartition("/")[0]
        for url in (f"{root}/", f"{root}/api/turns", file.url[:-1], f"{file.url}/.."):
            assert await status_of(url) == 404
        assert await status_of(file.url) == 200


async def test_idle_and_oversized_requests_do_not_keep_a_device_out(server, warnings):
    with server.offering("", "flac", "audio/flac") as file:
        file.finish()
        address = ("127.0.0.1", urlsplit(file.url).port)
        strangers = [await asyncio.open_connection(*address) for _ in range(2 * MAX_STRANGERS)]
        strangers[-1][1].write(b"GET /" + 10_000 * b"a")

        assert await status_of(file.url) == 200
        await until(lambda: strangers[0][0].at_eof(), within_s=1)
        await until(lambda: all(each.at_eof() or each.exception() for each, _ in strangers), 6)
    for _, writer in strangers:
        writer.close()
    assert not warnings()


@pytest.mark.parametrize(
    ("settings", "address"),
    [
        ({}, "192.0.2.1:8722"),
        ({"host": "192.0.2.2"}, "192.0.2.2:8722"),
        ({"reached_at": "2001:db8::1"}, "[2001:db8::1]:8722"),
    ],
)
def test_a_device_is_told_an_address_that_it_can_reach(settings, address):
    assert SpeechServer(Esphome(**settings), 8722).address("192.0.2.1") == address
