import asyncio
import os
import subprocess

import httpx
import pytest

from roomtone_hub.web.access import TOKEN_FILE
from tests.kit.quiet_hub import EMPTY_HOUSE, quiet_hub, write_config
from tests.roomtone.commands.test_with_a_hub import serve


def follow(link):
    url, _, code = link.strip().partition("#")
    headers = {"User-Agent": "Mozilla/5.0 (Linux; Android 10) Chrome/150.0 Mobile Safari/537.36"}
    return httpx.post(url, json={"code": code}, headers=headers, trust_env=False).is_success


async def test_open_signs_in_lists_and_signs_out(roomtone, tmp_path):
    def session():
        assert follow(roomtone("open").out)
        [row] = roomtone("open", "--list").out.splitlines()[1:]
        assert "Chrome on Android" in row
        for unknown in ("nobody", ""):
            assert "No sign-in" in roomtone("open", "--sign-out", unknown).failure
        assert not roomtone("open", "--sign-out", row.split()[0]).failure
        assert follow(roomtone("open").out)
        assert not roomtone("open", "--sign-out", "all").failure
        assert roomtone("open", "--list").out == "No browser is signed in.\n"
        assert "[https]" in roomtone("open", "--phone").failure

    async with quiet_hub(tmp_path):
        await asyncio.to_thread(session)


async def test_a_phone_gets_a_code_to_scan(roomtone, tmp_path, monkeypatch):
    async with quiet_hub(tmp_path, EMPTY_HOUSE + 'https = { host = "127.0.0.1", port = 0 }'):
        monkeypatch.setattr("sys.stdout.isatty", lambda: True)
        *picture, link = (await asyncio.to_thread(roomtone, "open", "--phone")).out.splitlines()
    assert link.startswith("https://127.0.0.1:")
    assert "█" in picture[0]


@pytest.mark.parametrize("as_a_service", [False, True])
def test_serve_prints_a_link_but_not_to_a_services_log(tmp_path, as_a_service):
    write_config(tmp_path, EMPTY_HOUSE)
    environment = {name: value for name, value in os.environ.items() if name != "INVOCATION_ID"}
    environment |= {"INVOCATION_ID": "1"} if as_a_service else {}
    with subprocess.Popen(
        serve(tmp_path),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        env=environment,
    ) as hub:
        try:
            said = ""
            while "roomtone open" not in said and hub.poll() is None:
                said += hub.stdout.readline()
            links = [word for word in said.split() if "sign-in#" in word]
            assert [follow(link) for link in links] == ([] if as_a_service else [True])
        finally:
            hub.kill()
    assert "Ready" in said
    assert (tmp_path / "data" / TOKEN_FILE).read_text() not in said
