"""Input past a limit is refused, with its cause, before it is unpacked or parsed."""

import asyncio
import gzip
import json
import zipfile

import httpx
import pytest
from websockets.asyncio.client import connect

from roomtone.errors import Failure
from roomtone.upkeep.restore import restore
from roomtone_hub.config.assistant import Model
from roomtone_hub.llm.endpoint import Endpoint, LlmFailed, new_client
from roomtone_hub.music import stations
from roomtone_hub.support.limited_replies import MOST_BYTES, TooLarge, limit, limited_client
from roomtone_hub.support.toml_file import ConfigError, read_toml
from roomtone_hub.web.access import ADDRESS_FILE, TOKEN_FILE
from roomtone_hub.web.json_limit import MAX_MARKS
from tests.kit.plugin_hub import Site
from tests.kit.quiet_hub import quiet_hub

PACKED = "Content-Encoding: gzip\r\n"


@pytest.mark.real_time
@pytest.mark.parametrize("kind", ["application/json", "text/event-stream"])
async def test_an_llms_reply_that_unpacks_without_end(kind):
    page = (200, f"{PACKED}Content-Type: {kind}\r\n", gzip.compress(bytes(MOST_BYTES + 1), 1))
    async with Site(completions=page).running() as site, new_client() as client:
        with pytest.raises(LlmFailed, match="no end"):
            await anext(Endpoint(Model(url=site.url, name="a"), client).stream([], {}, 60))


@pytest.mark.real_time
@pytest.mark.parametrize(("header", "pack"), [("", bytes), (PACKED, gzip.compress)])
async def test_a_reply_may_be_as_large_as_its_limit(header, pack):
    pages = {str(size): (200, header, pack(b"a" * size)) for size in (1000, 1001)}
    async with Site(**pages).running() as site, limited_client(trust_env=False) as client:

        async def fetch(size):
            async with client.stream("GET", f"{site.url}/{size}") as response:
                await limit(response, 1000)
                return await response.aread()

        assert await fetch(1000) == b"a" * 1000
        with pytest.raises(TooLarge):
            await fetch(1001)


@pytest.mark.real_time
async def test_the_body_of_a_stations_redirect_is_never_read():
    moved = (302, f"{PACKED}Location: /list\r\n", b"reading this would fail")
    async with Site(radio=moved, list=b"#EXTM3U\n").running() as site:
        with pytest.raises(stations.Undecodable, match="no web address"):
            await asyncio.to_thread(list, stations.stream_pieces(f"{site.url}/radio", print))


@pytest.mark.real_time
async def test_a_chat_message_of_countless_keys(tmp_path):
    crowded = json.dumps(dict.fromkeys(range(MAX_MARKS + 1), 0))
    async with quiet_hub(tmp_path):
        address = (tmp_path / "data" / ADDRESS_FILE).read_text()
        headers = {"Authorization": f"Bearer {(tmp_path / 'data' / TOKEN_FILE).read_text()}"}
        async with httpx.AsyncClient(base_url=address, headers=headers, trust_env=False) as http:
            assert (await http.post("/api/chat", content=crowded)).status_code == 413
            assert (await http.post("/api/chat", json={"text": "," * 4096})).status_code == 200
        url = f"ws{address.removeprefix('http')}/api/chat/socket"
        async with connect(url, additional_headers=headers, proxy=None) as socket:
            await socket.send(crowded)
            assert "commas" in await socket.recv()


@pytest.mark.parametrize("part", ["a", '"a b"', " 'a' "])
def test_a_key_of_countless_parts(tmp_path, part):
    (tmp_path / "a.toml").write_text(".".join([part] * 33) + " = 1")
    with pytest.raises(ConfigError, match="nests too deeply"):
        read_toml(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("config", "compression", "cause"),
    [
        ("", zipfile.ZIP_BZIP2, "unusual compression"),
        ("", zipfile.ZIP_LZMA, "unusual compression"),
        ("#" * 2**21, zipfile.ZIP_DEFLATED, "'config.toml' is over 1 MiB"),
        ('data_dir = "~no-such-user/data"', zipfile.ZIP_DEFLATED, "--keep-config"),
    ],
    ids=["bzip2", "lzma", "large config", "another machine's user"],
)
def test_a_backup_that_cannot_be_unpacked_safely(tmp_path, config, compression, cause):
    with zipfile.ZipFile(tmp_path / "b.zip", "w", compression) as archive:
        archive.writestr("roomtone-backup.json", '{"format": 1}')
        archive.writestr("data/roomtone.db", "")
        archive.writestr("config.toml", config or 'data_dir = "data"')
    with pytest.raises(Failure, match=cause):
        restore(tmp_path / "b.zip", tmp_path / "house.toml", replace=False, keep_config=False)
    assert [path.name for path in tmp_path.iterdir()] == ["b.zip"]
