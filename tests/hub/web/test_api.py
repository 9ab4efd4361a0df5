import asyncio
import re
import signal
from contextlib import asynccontextmanager

import httpx
import pytest

from roomtone_hub.support.errors import StartupError
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from roomtone_hub.web.asking import MAX_TEXT_LENGTH
from roomtone_hub.web.guard import load_token
from roomtone_hub.web.server import MAX_BODY_BYTES
from roomtone_protocols.wire.invitation import Invitation
from tests.kit.quiet_hub import EMPTY_HOUSE, LIGHTS, paired_satellite, quiet_hub

JSON = {"Content-Type": "application/json"}


@asynccontextmanager
async def signed_in(*arguments):
    async with quiet_hub(*arguments) as hub:
        data = hub.config.data_dir
        async with httpx.AsyncClient(
            base_url=(data / ADDRESS_FILE).read_text(),
            headers={"Authorization": f"Bearer {(data / TOKEN_FILE).read_text()}"},
            trust_env=False,
        ) as api:
            api.hub = hub
            yield api


@pytest.fixture
def api(tmp_path):
    return signed_in(tmp_path)


async def ask(api, text, room="kitchen"):
    return await api.post("/api/ask", json={"text": text, "room": room})


async def test_a_typed_command_acts_and_leaves_a_trace(api):
    answer = (await ask(api, "turn on the lights", " Study ")).json()
    assert answer["steps"] == [{"intent": "lights.on", "targets": ["Lamp"]}]
    assert api.hub.house.state_of("Lamp").on
    await ask(api, "what time is it")
    assert len((await api.get("/api/turns")).json()) == 2
    [trace] = (await api.get("/api/turns", params={"room": "STUDY"})).json()
    assert (trace["text"], trace["reply"]) == ("turn on the lights", answer["reply"])


async def test_every_documented_route_exists_and_needs_the_token(api, pytestconfig):
    manual = (pytestconfig.rootpath / "docs/reference/api.md").read_text(encoding="utf-8")
    routes = re.findall(r"^\| `([A-Z]+) (/\S+)`", manual, re.MULTILINE)
    assert routes
    right = api.headers["Authorization"]
    for method, path in routes:
        assert (await api.request(method, path)).text != '{"detail":"Not Found"}'
    del api.headers["Authorization"]
    for method, path in [*routes, ("GET", "/"), ("GET", "/docs")]:
        for wrong in (None, "Bearer", right[:-1], right + "x", b"Bearer \xff"):
            headers = {"Authorization": wrong} if wrong else {}
            assert (await api.request(method, path, headers=headers)).status_code == 401


def test_the_token_is_private_lasts_and_is_never_empty(tmp_path):
    assert load_token(tmp_path) == load_token(tmp_path)
    assert (tmp_path / TOKEN_FILE).stat().st_mode & 0o777 == 0o600
    (tmp_path / TOKEN_FILE).write_text("\n")
    with pytest.raises(StartupError, match="Delete it"):
        load_token(tmp_path)


async def test_an_unknown_room_lists_the_known_ones_and_changes_nothing(api):
    response = await ask(api, "turn on all the lights", "kitchin")
    assert response.status_code == 422
    assert 'did you mean "kitchen"? Rooms: kitchen, study' in response.json()["detail"]
    assert not api.hub.house.state_of("Ceiling").on


async def test_a_house_with_no_rooms_takes_any(tmp_path):
    async with signed_in(tmp_path, EMPTY_HOUSE) as api:
        assert (await ask(api, "what time is it", "shed")).json()["outcome"] == "done"


@pytest.mark.parametrize(("house", "others"), [(EMPTY_HOUSE, 200), (EMPTY_HOUSE + LIGHTS, 422)])
async def test_a_temporary_satellite_adds_no_room(tmp_path, house, others):
    async with signed_in(tmp_path, house) as api:
        async with paired_satellite(await api.hub.pairing.invite("attic", temporary=True)):
            assert (await ask(api, "what time is it", "attic")).status_code == 200
            assert (await ask(api, "what time is it", "shed")).status_code == others
        assert "attic" not in api.hub.house.rooms


async def test_bad_bodies_are_refused_with_a_reason(api, caplog):
    for body, reason in {
        b"{": "body",
        b"[]": "body",
        b"\xff": "body",
        b"[" * 10_000: "body",
        b'{"text": "hi"}': "room",
        b'{"text": 1, "room": "kitchen"}': "text",
        b'{"text": "\\ud800", "room": "kitchen"}': "text",
        b'{"text": "hi", "room": "kitchen", "\\ud800": 1}': "unicode",
        b'{"text": "%s", "room": "kitchen"}' % (b"a" * (MAX_TEXT_LENGTH + 1)): "characters",
    }.items():
        response = await api.post("/api/ask", content=body, headers=JSON)
        assert response.status_code in (400, 422), body[:40]
        assert reason in response.json()["detail"]
    assert "Traceback" not in caplog.text


async def test_a_large_body_is_refused_before_it_ends(api):
    token = api.headers["Authorization"]
    size = MAX_BODY_BYTES + 1
    for framing in (
        "Content-Length: 1000000000\r\n\r\n",
        f"Transfer-Encoding: chunked\r\n\r\n{size:x}\r\n{'a' * size}\r\n",
    ):
        reader, writer = await asyncio.open_connection("127.0.0.1", api.hub.http_port)
        head = f"POST /api/ask HTTP/1.1\r\nHost: hub\r\nAuthorization: {token}\r\n"
        writer.write((head + framing).encode())
        assert b" 413 " in await reader.readline()
        writer.close()


async def test_satellites_are_paired_listed_changed_and_revoked(api):
    async def listing():
        return {each.pop("name"): each for each in (await api.get("/api/satellites")).json()}

    invited = await api.post("/api/invitations", json={"room": "Hall"})
    async with paired_satellite(Invitation.parse(invited.json()["invitation"]), muted=True):
        satellites = await listing()
        hall, stock = satellites["hall"], satellites[str(api.hub.config.satellite[0].uri)]
        assert (hall["kind"], hall["online"], hall["muted"]) == ("paired", True, True)
        assert (stock["kind"], stock["online"]) == ("stock", False)

        taken = await api.post("/api/invitations", json={"room": "attic", "name": "HALL"})
        assert taken.status_code == 409
        refused = await api.patch("/api/satellites/hall", json={"name": "x", "volume": 101})
        assert refused.status_code == 422
        await api.hub.responder.ask("mute", "hall")
        assert api.hub.switchboard.silence("hall")
        await api.patch("/api/satellites/hall", json={"volume": 40})
        assert not api.hub.switchboard.silence("hall")
        change = {"name": "Shelf", "room": "attic", "volume": 0}
        assert (await api.patch("/api/satellites/hall", json=change)).is_success
    shelf = (await listing())["Shelf"]
    assert (shelf["room"], shelf["volume"], shelf["online"]) == ("attic", 0, False)
    assert (await api.delete("/api/satellites/shelf")).is_success
    assert (await api.delete("/api/satellites/shelf")).status_code == 404


async def test_it_leaves_signals_alone_and_a_stalled_client_cannot_keep_it_up(tmp_path):
    handler = signal.getsignal(signal.SIGTERM)
    async with signed_in(tmp_path) as api:
        _, stalled = await asyncio.open_connection("127.0.0.1", api.hub.http_port)
        head = (
            f"POST /api/ask HTTP/1.1\r\nHost: hub\r\nAuthorization: {api.headers['Authorization']}"
        )
        stalled.write(f"{head}\r\nContent-Length: 9\r\n\r\n".encode())
        await ask(api, "what time is it")
        assert signal.getsignal(signal.SIGTERM) == handler
        stopping = asyncio.get_running_loop().time()
    stalled.close()
    assert asyncio.get_running_loop().time() - stopping < 60
    assert not (tmp_path / "data" / ADDRESS_FILE).exists()
