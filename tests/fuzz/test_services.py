"""Whatever a service replies, the user hears an answer or the reason why there is none."""

import json
from contextlib import aclosing, suppress
from datetime import UTC, datetime
from types import SimpleNamespace
from unittest.mock import AsyncMock

import httpx
import pytest

from roomtone_hub.actions.skill import SkillError
from roomtone_hub.config import skills as settings
from roomtone_hub.connectors.spotify.librespot import Librespot
from roomtone_hub.connectors.spotify.receiver import Receiver
from roomtone_hub.connectors.spotify.web_api import WebApi
from roomtone_hub.home.asker import Asker
from roomtone_hub.language.language import load_language
from roomtone_hub.music.terms import Heading, Trouble
from roomtone_hub.skills.shared.fetching import Service
from roomtone_hub.skills.stocks.skill import Company, Stocks
from roomtone_hub.skills.weather.report import WeatherQuestion
from roomtone_hub.skills.weather.skill import Weather
from roomtone_hub.support.tasks import Tasks
from tests.fuzz.kit import NESTED, spoilt
from tests.hub.skills.test_online import PLACES, chart, forecast
from tests.kit.text_home import make_house

URL = "http://127.0.0.1:1"  # never dialled
TRACK = {"name": "a", "uri": "spotify:track:a", "artists": [{"name": "b"}], "album": {"name": "c"}}
SPEAKER = {"id": "a", "name": "b", "is_restricted": False, "volume_percent": 5}


def bodies(good):
    """The good one is first."""
    huge = json.dumps(good).replace("200", "1e-320").replace("210", "1e308")
    return [json.dumps(good), huge, NESTED, *map(json.dumps, spoilt(good))]


def client_that_gets(body):
    return httpx.AsyncClient(
        transport=httpx.MockTransport(lambda _: httpx.Response(200, content=body))
    )


def player_with(client, on_event):
    return Librespot("a", "a", None, client, on_event)


async def test_go_librespots_events():
    receiver = Receiver(None, list, lambda on_event: player_with(None, on_event), print)
    data = {"name": "a", "artist_names": ["b"], "album_name": "c"}
    for body in reversed(bodies({"type": "metadata", "data": data})):
        receiver.player._take(body)
        assert repr(receiver.heading).isprintable()
    assert receiver.heading == Heading("a", "b", "c")


async def test_go_librespots_status():
    found = []
    for body in bodies({"device_id": "abc"}):
        player = player_with(client_that_gets(body), print)
        player._port = 1
        found.append(await player.device_id())
    assert found[0] == "abc"
    assert set(found) <= {"abc", None, *(one for one in spoilt("") if isinstance(one, str))}


@pytest.mark.parametrize(
    ("call", "good"),
    [
        (lambda api: api.search("a", ["track"]), {"tracks": {"items": [TRACK], "total": 1}}),
        (WebApi.playlists, {"items": [TRACK], "total": 1}),
        (WebApi.liked, {"items": [{"track": TRACK}], "total": 1}),
        (WebApi.devices, {"devices": [SPEAKER]}),
        (WebApi.playback, {"device": SPEAKER, "is_playing": True, "item": TRACK}),
    ],
)
async def test_spotifys_replies(call, good):
    account, answers = SimpleNamespace(token=AsyncMock(return_value="a")), []
    async with aclosing(Tasks()) as tasks:
        for body in bodies(good):
            with suppress(Trouble):
                answers.append(await call(WebApi(client_that_gets(body), account, tasks)))
    assert "name='b'" in repr(answers[0])


@pytest.fixture
def pages(monkeypatch):
    """Bodies, by a word of their address."""

    async def get(self, url, query, read, fresh_s):
        try:
            return read(next(body for word, body in pages.items() if word in url))
        except ValueError:
            raise SkillError("unreadable") from None

    monkeypatch.setattr(Service, "get", get)
    pages = {}
    return pages


async def answers_to(questions, skill, pages, good):
    pages |= {word: json.dumps(page) for word, page in good.items()}
    for question in questions:
        assert await skill.run(question, Asker("hall"))
    for word, page in good.items():
        for pages[word] in reversed(bodies(page)):
            for question in questions:
                with suppress(SkillError):
                    said = await skill.run(question, Asker("hall"))
                    assert said.isprintable()
                    assert len(said) < 300
                    assert not {"nan", "inf", "inf%"} & set(said.replace(".", " ").split())


async def test_forecasts(pages):
    urls = {"forecast_url": f"{URL}/forecast", "geocoding_url": f"{URL}/places"}
    now = datetime(2027, 3, 10, 15, tzinfo=UTC)
    skill = Weather(
        load_language(),
        make_house(),
        settings.WeatherSettings(place="Leeds", **urls),
        "metric",
        lambda: now,
    )
    questions = [
        WeatherQuestion(place="Leeds"),
        WeatherQuestion(day="week"),
        WeatherQuestion(about="sunset"),
    ]
    good = {"forecast": forecast({"longitude": ""}), "places": {"results": PLACES}}
    good["forecast"]["current"]["temperature_2m"] = 210
    await answers_to([*questions, WeatherQuestion(part="night")], skill, pages, good)


async def test_share_prices(pages):
    matches = {"quotes": [{"symbol": "AAPL", "shortname": "Apple Inc."}]}
    good = {"search": matches, "chart": chart(210, 200, "USD")}
    await answers_to(
        [Company(company="Apple")],
        Stocks(load_language(), settings.StocksSettings(url=URL)),
        pages,
        good,
    )
