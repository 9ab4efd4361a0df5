"""`roomtone flash`, through the real mpremote to the real interpreter."""

import asyncio
import json
import shutil
import time
from contextlib import closing
from pathlib import Path

import pytest
import serial
from esptool.util import FatalError

from roomtone.firmware import flashing, images, rescue, usb
from roomtone.firmware.settings import PASSWORD_VARIABLE
from roomtone_models.chip_wake_word import convert
from roomtone_satellite import bundle
from roomtone_sim import esp32, sensors
from roomtone_sim.esp32 import SimulatedBoard
from roomtone_sim.esp32.install import Firmware
from tests.kit.quiet_hub import quiet_hub
from tests.roomtone.firmware.small_firmware import read_files, small_firmware
from tests.roomtone.firmware.usb_board import Bootloader, UsbBoard

pytestmark = pytest.mark.needs("micropython")

PAIRING = f"roomtone:{'a' * 64}{'b' * 32}@192.168.1.5:8721"
PASSWORD = 'it\'s \\ a "sécret" 🔑'
BOARD = """
import time
def run(slot, updates):
    print("Connected to the hub with", updates.version)
    while True:
        time.sleep(0.01)
"""
FIRMWARE = {version: small_firmware(version, BOARD) for version in ("one", "two")}
SOURCE = bundle.build_firmware(compiled=False)


@pytest.fixture
def board(tmp_path):
    (tmp_path / "board").mkdir()
    with closing(UsbBoard(tmp_path / "board")) as board:
        yield board


@pytest.fixture
def bootloader(board, monkeypatch):
    return Bootloader(board, monkeypatch)


@pytest.fixture
def image(tmp_path, make_image):
    (tmp_path / "micropython.bin").write_bytes(make_image())
    return tmp_path / "micropython.bin"


def short_model(name):
    """A whole one takes seconds to read back."""
    return convert(name)[:3000]


@pytest.fixture
def flash(roomtone, board, bootloader, monkeypatch, tmp_path):
    monkeypatch.setattr("platformdirs.user_state_path", lambda _: tmp_path / "state")
    monkeypatch.setattr(flashing, "convert", short_model)
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)

    def run(*options, version="one", typed=b""):
        monkeypatch.setattr(bundle, "build_firmware", lambda: FIRMWARE[version])
        return roomtone("flash", "--port", board.port, *map(str, options), typed=typed)

    return run


@pytest.fixture
def first(flash):
    return lambda *options, **more: flash("--pair", PAIRING, "--wifi", "Café", *options, **more)


@pytest.fixture
def blank(board, monkeypatch):
    """It never shows a prompt, so there is no need to wait for one."""
    board.has_micropython = False
    interrupt = usb._interrupt
    monkeypatch.setattr(usb, "_interrupt", lambda port: board.has_micropython and interrupt(port))


def settings_of(board):
    return json.loads((board.folder / "settings.json").read_bytes())


def test_a_blank_board_becomes_a_satellite(board, bootloader, flash, image, monkeypatch):
    board.has_micropython = False
    monkeypatch.setattr(usb, "PROMPT_TRIES", 1)
    monkeypatch.delenv(PASSWORD_VARIABLE)
    monkeypatch.setattr("getpass.getpass", lambda *_: PASSWORD)
    monkeypatch.setattr(images, "downloaded", {images.OCTAL_PSRAM: image}.get)
    ran = flash("--pair", PAIRING, typed="y\nCafé\n".encode())
    assert ran.failure == 0
    assert "Erase it?" in ran.out
    assert "Connected to the hub with one" in ran.out
    assert bootloader.written == image.read_bytes()
    settings = settings_of(board)
    assert len(bytes.fromhex(settings["key"])) == 32
    assert (settings["wifi_name"], settings["wifi_password"]) == ("Café", PASSWORD)
    assert "sécret" not in ran.out
    assert settings["key"] not in ran.out


def test_running_it_again_updates_and_keeps_what_is_not_given(board, bootloader, first, flash):
    board.power_on()
    assert not first("--wake-word", "alexa", "--pin", "light=48", "--microphone-gain", 30).failure
    before = settings_of(board)
    (board.folder / "trial").touch()  # an update over the network was about to be tried
    ran = flash("--pin", "Button = GPIO0", "--temperature-offset", -1.5, version="two")
    assert "Connected to the hub with two" in ran.out
    changes = {"pins": {"light": 48, "button": 0}, "temperature_offset": -1.5}
    assert settings_of(board) == before | changes
    assert read_files(board.folder / "slot_b") == FIRMWARE["two"] | {
        "wake_word.bin": short_model("alexa")
    }
    bootloader.detect_chip.assert_not_called()


def test_a_port_that_is_let_go_of_a_moment_late_is_waited_for(board, first, monkeypatch):
    board.power_on()
    held, sleep = serial.Serial(board.port, exclusive=True), time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: (held.close(), sleep(seconds)))
    assert "with one" in first().out


def test_a_file_damaged_on_the_cable_leaves_the_old_firmware_running(board, first, flash):
    board.power_on()
    first()
    board.tamper = lambda sent: sent.replace(b"w(b'two')", b"w(b'twO')")
    assert "version was damaged" in flash(version="two").failure
    assert (board.folder / "active").read_text() == "slot_a"
    board.tamper = lambda sent: sent
    assert "with two" in flash(version="two").out


@pytest.mark.parametrize(
    ("typed", "file"), [(b"n\n", "main.py"), (b"\n", "main.py"), (b"", "settings.json")]
)
def test_another_program_is_not_erased_without_a_yes(board, bootloader, first, image, typed, file):
    (board.folder / file).write_text("print('mine')")
    board.power_on()
    ran = first("--micropython", image, typed=typed)
    assert "holds another program" in ran.out
    assert ran.failure
    assert read_files(board.folder) == {file: b"print('mine')"}
    bootloader.reset_chip.assert_called_once()


def test_replacing_micropython_keeps_the_settings(board, bootloader, first, flash, image):
    board.power_on()
    first("--wake-word", "alexa")
    before = settings_of(board)
    board.power_off()
    board.heap = "300k"
    board.power_on()
    assert flash("--micropython", image, "--yes").failure == 0
    assert bootloader.written
    assert settings_of(board) == before
    assert (board.folder / "slot_a/wake_word.bin").read_bytes() == short_model("alexa")


@pytest.mark.parametrize("heap", ["300k", "4M"], ids=["erased again", "fit as it is"])
def test_a_failure_after_the_erase_keeps_the_settings_for_that_board(
    board, bootloader, first, flash, image, heap
):
    board.power_on()
    first()
    before = settings_of(board)
    board.power_off()
    board.heap = "300k"
    board.power_on()
    write, bootloader.write_flash.side_effect = bootloader.write_flash.side_effect, OSError()
    assert "Flashing failed" in flash("--micropython", image, "--yes").failure
    assert not (board.folder / "settings.json").exists()

    def plug_in(mac):
        board.power_off()
        board.mac, board.heap = mac, heap
        board.power_on()

    bootloader.write_flash.side_effect, mac = write, board.mac
    plug_in("7cdfa1000002")
    assert "not paired yet" in flash("--micropython", image, "--yes").failure
    plug_in(mac)
    assert flash("--micropython", image, "--yes").failure == 0
    assert settings_of(board) == before
    assert not rescue.kept(bytes.fromhex(mac))


@pytest.mark.parametrize(
    ("spoil", "cure"),
    [
        (lambda chip: setattr(chip.rom, "CHIP_NAME", "ESP32-C3"), "This is an ESP32-C3"),
        (lambda chip: setattr(chip.detect_flash_size, "return_value", "2MB"), "2MB of flash"),
        (lambda chip: setattr(chip.detect_flash_size, "return_value", None), "GPIO 26-37"),
        (lambda chip: setattr(chip.stub.get_psram_cap, "return_value", 0), "no PSRAM"),
        (lambda chip: setattr(chip.detect_chip, "side_effect", FatalError("Failed")), "BOOT"),
        (lambda chip: setattr(chip.run_stub, "side_effect", FatalError("Noise")), "short cable"),
    ],
)
def test_a_wrong_board_gets_its_cure_and_is_not_erased(blank, bootloader, first, spoil, cure):
    spoil(bootloader)
    assert cure in first("--yes").failure
    bootloader.erase_flash.assert_not_called()


def test_nothing_is_erased_until_the_settings_are_known(blank, bootloader, flash, first, image):
    options = ("--yes", "--micropython", image)
    assert "not paired yet" in flash(*options).failure
    assert "both on GPIO 4" in first(*options, "--pin", "light=4").failure
    assert "from -20 to 60" in first(*options, "--microphone-gain", "nan").failure
    assert "no wake word" in first(*options, "--wake-word", "hey_you").failure
    assert "[wake_word]" in first(*options, "--wake-word", "alexa", "--wake", "hub").failure
    bootloader.erase_flash.assert_not_called()


def test_check_shows_each_part_and_fails_with_the_bad_one(board, flash):
    board.power_on()
    assert "no firmware yet" in flash("--check").failure
    assert "changes nothing" in flash("--check", "--microphone-gain", 0).failure
    board.power_off()
    Firmware(bundle.lay_out(SOURCE, b"", "slot_b")).install(board.folder, PAIRING)
    (board.folder / "main.py").unlink()  # it has no Wi-Fi on this port
    for module in ("machine.py", "neopixel.py"):
        shutil.copy(Path(esp32.__file__).with_name("modules") / module, board.folder)
    shutil.copy(sensors.__file__, board.folder / "chips.py")
    board.power_on()
    ran = flash("--check")
    assert "ok      speaker: Its tone was" in ran.out
    assert "temperature 21.0" in ran.out
    assert "ok      LD2410: Not found. If one is fitted, check radar_rx (GPIO 18)." in ran.out
    assert "FAILED  light: Something holds light (GPIO 21) at ground." in ran.out
    assert "Failed: light." in ran.failure


@pytest.mark.real_time
async def test_the_real_firmware_as_flashed_pairs_with_the_hub(
    board, bootloader, roomtone, tmp_path, monkeypatch
):
    monkeypatch.setattr(bundle, "build_firmware", lambda: SOURCE)
    monkeypatch.setattr(flashing, "CONNECT_WITHIN_S", 0)  # it has no Wi-Fi on this port
    monkeypatch.setenv(PASSWORD_VARIABLE, PASSWORD)
    board.power_on()
    async with quiet_hub(tmp_path) as hub:
        options = ("--port", board.port, "--room", "hall", "--wifi", "Café")
        assert "has not reached" in (await asyncio.to_thread(roomtone, "flash", *options)).failure
        board.power_off()
        async with SimulatedBoard(board.folder), asyncio.timeout(60):
            while not hub.switchboard.links():  # noqa: ASYNC110
                await asyncio.sleep(0.05)
            [link] = hub.switchboard.links()
            assert (link.room, link.firmware) == ("hall", SOURCE["version"].decode())
