import asyncio
import json
import signal
import subprocess
import sys
from functools import partial

import pytest

from roomtone_hub.web.access import TOKEN_FILE
from roomtone_protocols.wire.invitation import Invitation
from tests.kit.quiet_hub import paired_satellite, quiet_hub, write_config
from tests.roomtone.commands.test_entry import run_without


def serve(folder):
    return [sys.executable, "-m", "roomtone", "serve", "--config", folder / "house.toml"]


@pytest.fixture
def hub(tmp_path):
    return quiet_hub(tmp_path)


@pytest.fixture
def run(roomtone):
    return partial(asyncio.to_thread, roomtone)


async def test_ask_acts_and_turns_tells_of_it_whatever_proxy_is_set(hub, run, monkeypatch):
    for variable in ("http_proxy", "all_proxy"):
        monkeypatch.setenv(variable, "no-such-scheme://127.0.0.1")
    assert (await run("turns")).out == "No turns yet.\n"
    asked = await run("ask", "--room", "study", typed=b"turn on the lights\n\x1b[2J hello\n")
    assert hub.house.state_of("Lamp").on

    first, second = map(json.loads, (await run("turns", "--json")).out.splitlines())
    assert [first["reply"], second["reply"]] == asked.out.splitlines()
    shown = (await run("turns", "--room", "study")).out
    for part in ("turn on the lights", first["reason"], "lights.on", "planned", "\\x1b[2J"):
        assert part in shown


async def test_a_client_needs_only_the_data_folder_so_it_checks_no_config(hub, tmp_path):
    config = tmp_path / "house.toml"
    config.write_text(f"a_typo = 1\n{config.read_text()}")
    ask = ("ask", "--room", "study", "turn on the lights", "--config", config)
    ran = await asyncio.to_thread(run_without, ["roomtone_hub.config"], *ask)
    assert hub.house.state_of("Lamp").on, ran.stderr


@pytest.mark.parametrize(
    ("config", "failure"),
    [
        ("a_typo = 1\ndata_dir = 'data'", "a_typo: unknown key"),
        ("data_dir = 5", "data_dir: must be a path"),
        ("data_dir = '~nobody-at-all/data'", "data_dir: "),
        ("data_dir = ", "not valid TOML"),
        ("data_dir = 'data'", "No hub is running"),
    ],
)
def test_a_client_that_finds_no_hub_says_why(roomtone, tmp_path, config, failure):
    (tmp_path / "house.toml").write_text(config)
    assert failure in roomtone("sensors").failure


async def test_a_satellites_life_under_an_awkward_name(hub, run):
    invitation = Invitation.parse((await run("satellites", "pair", "--room", "hall")).out)
    async with paired_satellite(invitation, fault="[red]no mic"):
        shown = (await run("satellites")).out
    for part in ("hall", "online", "[red]no mic", "offline"):
        assert part in shown

    name = "hall"
    for new_name in ("..", "a/b?c#d%20", "Café"):
        assert not (await run("satellites", "rename", name, new_name)).failure
        name = new_name
    await run("satellites", "move", name, "Attic")
    await run("satellites", "volume", name, "40")
    listed = json.loads((await run("satellites", "--json")).out.splitlines()[0])
    assert (listed["name"], listed["room"], listed["volume"]) == (name, "attic", 40)
    assert not (await run("satellites", "revoke", name)).failure
    assert "No paired satellite" in (await run("satellites", "revoke", name)).failure


async def test_a_changed_token_is_explained(hub, run):
    (hub.config.data_dir / TOKEN_FILE).write_text("other")
    assert "Restart the hub" in (await run("turns")).failure


async def test_a_second_hub_on_the_same_folder_says_so_and_leaves_the_first_alone(
    hub, run, tmp_path
):
    twin = await asyncio.to_thread(subprocess.run, serve(tmp_path), capture_output=True, text=True)
    assert twin.returncode == 1
    assert twin.stderr.splitlines()[-1].startswith("Another hub is running")
    assert not (await run("turns")).failure


def test_with_no_hub_it_says_how_to_start_one(roomtone, tmp_path):
    write_config(tmp_path)
    assert "roomtone serve" in roomtone("ask", "--room", "kitchen", "stop").failure


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM], ids=lambda stop: stop.name)
def test_serve_answers_and_stops_cleanly(roomtone, tmp_path, stop):
    write_config(tmp_path)
    with subprocess.Popen(serve(tmp_path), stderr=subprocess.PIPE, text=True) as hub:
        try:
            assert any("Ready" in line for line in hub.stderr)
            assert "Turned on" in roomtone("ask", "--room", "study", "turn on the lights").out
            hub.send_signal(stop)
            _, log = hub.communicate(timeout=120)
        finally:
            hub.kill()
    assert (hub.returncode, log.split()[-1]) == (0, "Stopped")
    assert "Traceback" not in log
