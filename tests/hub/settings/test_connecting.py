"""Connecting services through the API. Their secrets go in, and never come back."""

import asyncio
import logging
from urllib.parse import parse_qsl, urlsplit

import pytest

from benchmarks.mail_servers import PASSWORD, running_dovecot
from benchmarks.scripted_llm import ScriptedLlm
from roomtone_hub.home.connections import HOME_ASSISTANT, HUE, Connection
from tests.hub.connectors.calendars.test_caldav import LOGIN, name, phone  # noqa: F401
from tests.hub.connectors.calendars.test_ics import in_this_process, text_of  # noqa: F401
from tests.kit.assistant_home import usual_servers  # noqa: F401
from tests.kit.fake_home_assistant import TOKEN, FakeHomeAssistant
from tests.kit.fake_hue import KEY, FakeBridge
from tests.kit.fake_spotify import CLIENT_ID
from tests.kit.music_fixtures import spotify  # noqa: F401
from tests.kit.music_home import write_tone
from tests.kit.quiet_hub import EMPTY_HOUSE
from tests.kit.supervised import supervised, until

pytestmark = pytest.mark.real_time


@pytest.fixture
def house(tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "roomtone_hub")
    return supervised(tmp_path, EMPTY_HOUSE + 'music.spotify = { program = "none", rooms = [] }\n')


async def assert_never_told(house, caplog, *secrets):
    for path in ("/settings", "/house", "/health"):
        await house.api.get(path)
    told = "".join(one.text for one in house.answers) + caplog.text
    assert [one for one in secrets if one in told] == []


async def test_devices_a_model_and_spotify(house, tmp_path, caplog, spotify):  # noqa: F811
    async def connect(service, **body):
        return await house.api.put(f"/settings/connections/{service}", json=body)

    async with FakeHomeAssistant() as home, FakeBridge(tmp_path) as bridge:
        address = f"{home.login.address}/lovelace/0"
        refusal = await connect(HOME_ASSISTANT, address=address, token="a-wrong-token")
        assert "does not accept the token" in refusal.text
        assert (await connect(HOME_ASSISTANT, address=address, token=TOKEN)).is_success
        assert (await connect(HOME_ASSISTANT, address=address)).status_code == 422
        await until(lambda: HOME_ASSISTANT in house.hub.house.connectors)

        gone = (await house.api.delete(f"/settings/connections/{HOME_ASSISTANT}")).json()
        assert house.hub.house.devices == ()
        await house.api.post("/settings/undo", json={"id": gone["id"]})
        assert "Kettle" in house.hub.house.names()

        assert "No bridge was found" in (await connect(HUE)).text
        bridge.pressed = True
        assert (await connect(HUE, address=bridge.login.address)).is_success
        await until(lambda: HUE in house.hub.house.connectors)

        Connection(tmp_path / "data", HUE).forget()  # as `roomtone connect hue --forget` does
        await until(lambda: "Desk Lamp" not in house.hub.house.names())

    async with ScriptedLlm(fill="Weather!", names=["small"]) as llm:
        server = {"url": f"127.0.0.1:{llm.port}", "key": "open-sesame"}
        (offered,) = (await house.api.post("/settings/llm-models", json=server)).json()
        saved = (await connect("llm", name=offered["name"], **server)).json()
        assert saved["summary"] == "Saved small as the talker, researcher"
        assert house.hub.assistant.brain

        begun = await house.api.post("/settings/spotify-sign-in", json={"client_id": CLIENT_ID})
        query = dict(parse_qsl(urlsplit(begun.json()["address"]).query))
        spotify.challenge = query["code_challenge"]
        landed_at = "{redirect_uri}?code=the-code&state={state}".format(**query)
        assert (await connect("spotify", address=landed_at)).is_success
        assert house.hub.music.spotify.is_signed_in
        secrets = TOKEN, "a-wrong-token", KEY, "open-sesame", "refresh-1", "the-code"
        await assert_never_told(house, caplog, *secrets)


@pytest.mark.usefixtures("in_this_process")
async def test_calendars_and_stations(house, tmp_path, caplog, phone, name):  # noqa: F811
    async def edit(key, value, password="", **was):
        body = {"edits": [{"key": key, "value": value, **was}], "password": password}
        return await house.api.patch("/settings", json=body)

    write_tone(tmp_path / "tone.mp3", 900, 2, 22_050)
    pages = {b"/radio": (tmp_path / "tone.mp3").read_bytes(), b"/ics": text_of("google").encode()}
    heard = []

    async def serve(reader, writer):
        heard.append(request := await reader.readuntil(b"\r\n\r\n"))
        page = pages.get(request.split()[1].partition(b"?")[0], b"<p>Hello")
        writer.write(b"HTTP/1.0 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(page), page))
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        other = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        account = {"name": name, "caldav": str(phone.base_url), "username": LOGIN[0]}
        assert "user name and password" in (await edit("calendar", account, "a-bad-guess")).text
        assert "events" in (await edit("calendar", account, LOGIN[1])).json()["notes"][0]

        (shown,) = (await house.api.get("/settings")).json()["values"]["calendar"]
        assert (await edit("calendar", {"caldav": other}, was=shown)).status_code == 422
        logins = [line for one in heard for line in one.split(b"\r\n") if b"Basic" in line]
        assert all(line.endswith(b" YW5uOg==") for line in logins)  # "ann:", and no more

        assert (await edit("calendar", {"name": "Web", "url": f"{other}/?s3cret"})).is_error
        assert "not sound" in (await edit("music.station", {"name": "A", "url": f"{other}/"})).text
        assert (
            "no episodes" in (await edit("music.podcast", {"name": "A", "url": f"{other}/"})).text
        )
        edits = [
            {"key": "calendar", "value": None, "was": shown},
            {"key": "calendar", "value": {"name": "School", "url": f"{other}/ics?s3cret"}},
            {"key": "music.station", "value": {"name": "Jazz", "url": f"{other}/radio?s3cret"}},
        ]
        assert (await house.api.patch("/settings", json={"edits": edits})).is_success
        assert list((tmp_path / "data/connections").iterdir()) == []
        assert "Jazz" in house.hub.music.names()
        await assert_never_told(house, caplog, LOGIN[1], "a-bad-guess", "s3cret")


@pytest.fixture
def dovecot():
    with running_dovecot() as server:
        yield server


async def test_a_mailbox(house, dovecot, caplog):
    async def edit(value, password="", **was):
        body = {"edits": [{"key": "mailbox", "value": value, **was}], "password": password}
        return await house.api.patch("/settings", json=body)

    imap = f"imap://127.0.0.1:{dovecot.port}"
    mailbox = {"name": "Family", "address": dovecot.new_account(), "imap": imap}
    assert (await edit(mailbox, PASSWORD)).json()["notes"] == ["Messages in its folder: 0."]
    await until(lambda: all(one.ok for one in house.hub.health.statuses() if "Family" in one.name))
    moved = await edit({"imap": imap.replace("127.0.0.1", "localhost")}, was=mailbox)
    assert "user name and password" in moved.text  # the saved one was not tried there
    await assert_never_told(house, caplog, "sesame")
