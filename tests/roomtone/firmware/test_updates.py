"""`roomtone satellites update`: a real hub, and the real firmware on the real interpreter."""

import asyncio
import base64
import json
from contextlib import asynccontextmanager
from functools import partial

import httpx
import pytest

from roomtone_hub.satellites.own import updates
from roomtone_hub.turn import conversation
from roomtone_hub.web.access import TOKEN_FILE
from roomtone_models.chip_wake_word import convert
from roomtone_protocols.wire import link, update
from roomtone_satellite import bundle
from roomtone_sim.esp32 import SimulatedBoard
from tests.kit.quiet_hub import paired_satellite, quiet_hub
from tests.roomtone.firmware.small_firmware import read_files, write_files

pytestmark = [pytest.mark.needs("micropython"), pytest.mark.real_time]


async def until(condition):
    async with asyncio.timeout(60):
        while not condition():  # noqa: ASYNC110
            await asyncio.sleep(0.01)


@pytest.fixture
def hub(tmp_path):
    return quiet_hub(tmp_path)


@pytest.fixture
def run_update(roomtone):
    return partial(asyncio.to_thread, roomtone, "satellites", "update")


@asynccontextmanager
async def powered(hub, folder):
    """A board in the hall, whose firmware is out of date and which answers to Alexa."""
    if not folder.exists():
        files = bundle.build_files("alexa", compiled=False) | {"slot_a/version": b"old-source"}
        invitation = str(await hub.pairing.invite("hall"))
        settings = {
            "wifi_name": "a",
            "wifi_password": "",
            "invitation": invitation,
            "key": "c" * 64,
        }
        write_files(folder, files | {"settings.json": json.dumps(settings).encode()})
    await until(lambda: not hub.switchboard.links())
    async with SimulatedBoard(folder) as board:
        await until(hub.switchboard.links)
        yield board


def watch_sending(hub, monkeypatch):
    [hall], sent = hub.switchboard.links(), []
    send = hall._connection.send
    monkeypatch.setattr(hall._connection, "send", lambda event: sent.append(event) or send(event))
    return lambda: [event.type for event in sent]


async def test_a_board_speaks_during_its_update_and_keeps_its_wake_word(
    hub, run_update, tmp_path, monkeypatch
):
    async with powered(hub, tmp_path / "board") as board:
        sent = watch_sending(hub, monkeypatch)
        updating = asyncio.create_task(run_update())
        await until(lambda: update.DATA in sent())
        assert await hub.switchboard.announce("hall", "Dinner is ready.")
        assert update.DATA in sent()[sent().index(link.AUDIO_STOP) :]
        ran = await updating
        assert (ran.failure, ran.out.splitlines()[-1]) == (0, "hall is running the new firmware.")
        assert board.starts == ["power", "reset"]
    firmware = bundle.build_firmware(compiled=False) | {"wake_word.bin": convert("alexa")}
    assert read_files(tmp_path / "board/slot_b") == firmware
    async with powered(hub, tmp_path / "board"):
        assert (await run_update(" Hall")).out == "hall is up to date.\n"


async def test_a_board_is_not_quiet_until_its_turn_or_its_ring_ends(hub, tmp_path, monkeypatch):
    async with powered(hub, tmp_path / "board") as board:
        sent = watch_sending(hub, monkeypatch)
        board.press_button()
        await until(lambda: hub.switchboard.links()[0]._microphone)
        quiet = asyncio.create_task(hub.switchboard.until_quiet(*hub.switchboard.links()))
        await asyncio.wait([quiet], timeout=0.5)
        assert not quiet.done()
        board.press_button()
        await quiet
        assert link.AUDIO_START not in sent()

        monkeypatch.setattr(conversation, "BETWEEN_RINGS_S", 0.1)
        monkeypatch.setattr(conversation, "RINGS", 2)
        ringing = asyncio.create_task(hub.switchboard.ring("hall", "Tea."))
        await until(lambda: link.AUDIO_START in sent())
        await hub.switchboard.until_quiet(*hub.switchboard.links())
        assert (sent().count(link.AUDIO_STOP), ringing.done()) == (2, True)


async def test_firmware_that_crashes_is_rolled_back(hub, run_update, tmp_path, monkeypatch):
    async with powered(hub, tmp_path / "board") as board:
        crash = {"roomtone_satellite/esp32/board.py": b"raise OSError('no such pin')"}
        broken = bundle.build_firmware(compiled=False) | crash
        monkeypatch.setattr(bundle, "build_firmware", lambda compiled: broken)
        assert (await run_update("hall")).failure == (
            "hall is back on its old firmware. The new one failed: OSError: no such pin"
        )
        assert board.starts == ["power", "reset", "reset"]
        assert await hub.switchboard.announce("hall", "Still here.")


async def test_a_power_cut_in_the_transfer_is_reported(hub, run_update, tmp_path, monkeypatch):
    async with powered(hub, tmp_path / "board"):
        sent = watch_sending(hub, monkeypatch)
        monkeypatch.setattr(updates, "ANSWER_WITHIN_S", 3)
        updating = asyncio.create_task(run_update())
        await until(lambda: sent().count(update.DATA) > 20)
    assert "stopped answering. It keeps its old firmware." in (await updating).failure
    assert "hall is offline" in (await run_update("hall")).failure
    async with powered(hub, tmp_path / "board"):
        assert hub.switchboard.links()[0].firmware == "old-source"


async def test_the_listing_shows_a_boards_headroom(hub, roomtone, monkeypatch):
    monkeypatch.setenv("COLUMNS", "200")
    async with (
        paired_satellite(await hub.pairing.invite("hall"), headroom=58),
        paired_satellite(await hub.pairing.invite("study")),
    ):
        listing = (await asyncio.to_thread(roomtone, "satellites")).out
    assert "online, 58% headroom" in listing
    assert listing.count("headroom") == 1


async def test_other_satellites_are_left_alone(hub, run_update):
    async with paired_satellite(await hub.pairing.invite("study")):
        assert (await run_update()).out == "No ESP32 satellite is connected.\n"
        assert "does not run Roomtone's ESP32" in (await run_update("study")).failure
        assert 'did you mean "study"?' in (await run_update("stuby")).failure


async def test_the_api_refuses_what_is_not_firmware(hub):
    token = (hub.config.data_dir / TOKEN_FILE).read_text().strip()
    address, headers = f"http://127.0.0.1:{hub.http_port}", {"Authorization": f"Bearer {token}"}
    async with httpx.AsyncClient(base_url=address, headers=headers, trust_env=False) as api:
        for files, status in [
            ({"a.mpy": bytes(100_000)}, 409),  # good, but there is no such board
            ({"../main.py": b""}, 422),
            ({"wake_word.bin": b""}, 422),
            ({"version": b"\xff"}, 422),
            ({"a.mpy": bytes(update.MAX_FIRMWARE_BYTES)}, 422),
        ]:
            files = {"version": b"1"} | files
            encoded = {path: base64.b64encode(data).decode() for path, data in files.items()}
            answer = await api.post("/api/firmware", json={"name": "hall", "files": encoded})
            assert answer.status_code == status
