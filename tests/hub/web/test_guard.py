"""Who gets in: tokens, sign-ins, origins and host names."""

import asyncio
import re
import ssl
from contextlib import asynccontextmanager

import httpx
import pytest
from fastapi.routing import iter_route_contexts
from starlette.routing import WebSocketRoute
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from roomtone_hub.store.tokens import PersonTokens
from roomtone_hub.support.errors import StartupError
from roomtone_hub.support.health import Status
from roomtone_hub.web import https, server
from roomtone_hub.web.access import TOKEN_FILE
from roomtone_hub.web.guard import KEY_HEADER, SIGNED_OUT
from roomtone_hub.web.sign_ins import SIGN_INS_FILE, SignIns
from tests.kit.quiet_hub import EMPTY_HOUSE, quiet_hub

pytestmark = pytest.mark.real_time

PAGES = ("/", "/sign-in", "/api/docs")  # the same in every house, so the cookie is enough
HTTPS = EMPTY_HOUSE + '[https]\nhost = "127.0.0.1"\nport = 0\n'


@asynccontextmanager
async def visiting(folder, config=EMPTY_HOUSE):
    """Yield a client that has nothing yet; `.bearer` is the header with the owner's token."""
    async with (
        quiet_hub(folder, config) as hub,
        httpx.AsyncClient(base_url=f"http://127.0.0.1:{hub.http_port}", trust_env=False) as client,
    ):
        client.hub = hub
        client.bearer = {"Authorization": f"Bearer {(folder / 'data' / TOKEN_FILE).read_text()}"}
        yield client


@pytest.fixture
def visitor(tmp_path):
    return visiting(tmp_path)


async def sign_in(client):
    """Return the headers of a newly signed-in page."""
    code = client.hub.sign_in_link().partition("#")[2]
    answer = await client.post("/sign-in", json={"code": code})
    client.cookies.clear()
    assert "HttpOnly" in answer.headers["Set-Cookie"]
    cookie = answer.headers["Set-Cookie"].partition(";")[0]
    return {"Cookie": cookie, KEY_HEADER: answer.json()["key"]}


def socket(client, path, headers):
    url = f"ws://127.0.0.1:{client.hub.http_port}{path}?key={headers.get(KEY_HEADER, '')}"
    return connect(url, additional_headers=headers, proxy=None)


async def status(client, headers, path="/api/turns"):
    return (await client.get(path, headers=headers)).status_code


async def test_every_route_and_socket_refuses_strangers_and_other_origins(tmp_path, monkeypatch):
    apps, app = [], server.FastAPI
    monkeypatch.setattr(server, "FastAPI", lambda **how: apps.append(app(**how)) or apps[0])
    async with visiting(tmp_path) as client:
        page = await sign_in(client)
        neighbour = {"Origin": f"http://127.0.0.1:{client.hub.http_port + 1}"}
        walked = set()
        for route in iter_route_contexts(apps[0].routes):
            path = re.sub(r"{.*?}", "x", route.path or route.starlette_route.path)
            walked.add(path)
            refused = [({}, 401), (page | neighbour, 403), (client.bearer | neighbour, 403)]
            if path not in PAGES:
                halves = [{name: value} for name, value in page.items()]
                refused += [(half, 401) for half in halves]
            for headers, expected in refused:
                if isinstance(route.original_route, WebSocketRoute):
                    with pytest.raises(InvalidStatus, match="403"):
                        await socket(client, path, headers)
                    continue
                for method in route.methods or ["GET"]:
                    answer = await client.request(method, path, headers=headers, json={"code": ""})
                    assert answer.status_code == expected, (method, path, headers)
        assert {"/", "/static", "/api/ask", "/api/health", "/api/tab"} <= walked


async def test_a_browser_needs_a_known_host_name_and_a_program_does_not(tmp_path):
    named = EMPTY_HOUSE.replace("{ port = 0 }", '{ port = 0, names = ["Hub.example"] }')
    async with visiting(tmp_path, named) as client:
        page = await sign_in(client)
        for host in ("localhost:1", "LOCALHOST.", "[::1]:8720", "[::1]", "10.0.0.2", "hub.example"):
            assert await status(client, page | {"Host": host, "Origin": f"http://{host}"}) == 200
        for host in ("rebound.example", "localhost.example", "127.0.0.1.example:80", "a@localhost"):
            assert await status(client, page | {"Host": host}) == 403
            assert await status(client, client.bearer | {"Host": host}) == 200
        for foreign in ({"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}):
            assert await status(client, page | foreign) == 403


async def test_every_answer_has_the_security_headers(visitor):
    page = await sign_in(visitor)
    for path in ("/", "/api/turns", "/static/satellite/tab.js", "/nowhere"):
        for headers in (page, {}, {"Accept": "text/html"}):
            given = (await visitor.get(path, headers=headers)).headers
            assert given["Content-Security-Policy"].startswith("default-src 'none'")
            assert "unsafe" not in given["Content-Security-Policy"]
            assert given["X-Content-Type-Options"] == "nosniff"


async def test_a_persons_token_reaches_only_their_own_routes(visitor):
    token = PersonTokens(visitor.hub.config.data_dir).add("sam")
    sam = {"Authorization": f"Bearer {token}"}
    assert await status(visitor, sam, "/api/chat/sessions") not in (401, 403)
    for path in ("/api/sign-ins", "/api/turns", "/api/chatter", "/"):
        assert await status(visitor, sam, path) == 403


async def test_ending_a_sign_in_closes_its_sockets_and_no_other(visitor):
    lost, kept = await sign_in(visitor), await sign_in(visitor)
    listed = (await visitor.get("/api/sign-ins", headers=kept)).json()
    assert [each["current"] for each in listed] == [False, True]
    async with socket(visitor, "/api/tab", lost) as open_socket:
        await visitor.delete(f"/api/sign-ins/{listed[0]['id']}", headers=kept)
        with pytest.raises(ConnectionClosed, match=str(SIGNED_OUT)):
            await open_socket.recv()
    assert (await status(visitor, lost), await status(visitor, kept)) == (401, 200)
    assert await status(visitor, kept | {KEY_HEADER: lost[KEY_HEADER]}) == 401


async def test_sign_ins_last_as_hashes_until_the_token_changes(tmp_path):
    sign_ins = SignIns(tmp_path, b"token")
    given = await sign_ins.redeem(sign_ins.new_code(), "Firefox")
    saved = tmp_path / SIGN_INS_FILE
    assert saved.stat().st_mode & 0o777 == 0o600
    assert not any(secret in saved.read_text() for secret in given)
    assert SignIns(tmp_path, b"token").with_cookie(given.cookie).browser == "Firefox"
    assert not SignIns(tmp_path, b"another token").all()
    saved.write_text("{")
    assert not SignIns(tmp_path, b"token").all()


async def test_a_code_works_once_and_not_late(tmp_path, monkeypatch):
    sign_ins = SignIns(tmp_path, b"token")
    code = sign_ins.new_code()
    tries = await asyncio.gather(*(sign_ins.redeem(code, "") for _ in range(5)))
    assert sum(map(bool, tries)) == 1
    unused = sign_ins.new_code()
    await sign_ins.end(None)
    assert not await sign_ins.redeem(unused, "")
    monkeypatch.setattr("roomtone_hub.web.sign_ins.CODE_LASTS_S", -1)
    assert not await sign_ins.redeem(sign_ins.new_code(), "")


async def test_health_tells_which_part_is_unwell(visitor):
    assert (await visitor.get("/api/health", headers=visitor.bearer)).json()["ok"]
    visitor.hub.health.append(lambda: Status("Hue", False, "Plug it in."))
    health = (await visitor.get("/api/health", headers=visitor.bearer)).json()
    assert not health["ok"]
    assert health["parts"][-1] == {"name": "Hue", "ok": False, "detail": "Plug it in."}


async def test_the_hubs_certificate_lasts_and_the_owners_is_served_or_explained(tmp_path):
    own = tmp_path / "data" / https.CERTIFICATE_FILE
    async with visiting(tmp_path, HTTPS):
        first = own.read_text()
    async with visiting(tmp_path, HTTPS):
        assert own.read_text() == first
    key, begin, certificate = first.partition("-----BEGIN CERTIFICATE")
    (tmp_path / "given.key").write_text(key)
    (tmp_path / "given.crt").write_text(begin + certificate)
    own.unlink()

    given = HTTPS + 'certificate = "given.crt"\n'
    async with visiting(tmp_path, given + 'key = "given.key"') as client:
        link = (await client.post("/api/sign-in-links", headers=client.bearer)).json()["phone_link"]
        trusting = ssl.create_default_context(cafile=tmp_path / "given.crt")
        async with httpx.AsyncClient(verify=trusting, trust_env=False) as phone:
            url, _, code = link.partition("#")
            assert "Secure" in (await phone.post(url, json={"code": code})).headers["Set-Cookie"]
    for mistake, cause in [("", "that certificate's key"), ('key = "lost.key"', "cannot read")]:
        with pytest.raises(StartupError, match=cause):
            async with visiting(tmp_path, given + mistake):
                pass
