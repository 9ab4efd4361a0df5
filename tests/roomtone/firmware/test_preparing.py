"""All that is settled before a board is written to: port, image, settings and bundle."""

import errno
import hashlib
import http.server
import os
import threading
from contextlib import closing
from functools import partial
from unittest.mock import Mock

import pytest
import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from roomtone.errors import Failure
from roomtone.firmware import chip, images, ports, settings, usb
from roomtone_protocols.wire import update
from roomtone_protocols.wire.invitation import Invitation
from roomtone_satellite import bundle
from tests.roomtone.commands.test_entry import run_without
from tests.roomtone.firmware.usb_board import UsbBoard


def plug_in(monkeypatch, *devices):
    found = []
    for device, vendor, description in devices:
        found.append(ListPortInfo(device, skip_link_detection=True))
        found[-1].vid, found[-1].description = vendor, description
    monkeypatch.setattr(list_ports, "comports", lambda: found)


def test_the_port_is_chosen_only_if_there_is_one_board(monkeypatch):
    others = [("built-in", None, "n/a"), ("radio", 0x10C4, "Sonoff Zigbee 3.0 USB Dongle Plus")]
    plug_in(monkeypatch, *others)
    with pytest.raises(Failure, match="cable that carries data"):
        ports.only_port()
    plug_in(monkeypatch, *others, ("one", 0x303A, "USB JTAG"))
    assert ports.only_port() == "one"
    plug_in(monkeypatch, ("one", 0x303A, "USB JTAG"), ("two", 0x1A86, "USB Single Serial"))
    with pytest.raises(Failure, match=r"(?s)--port one .*--port two "):
        ports.only_port()


@pytest.mark.parametrize("opening", [usb.prompt, chip.bootloader])
def test_a_port_that_will_not_open_gets_its_cure(opening, tmp_path, monkeypatch):
    def failure(port):
        with pytest.raises(Failure) as raised, opening(str(port)):
            pass
        return str(raised.value)

    assert "There is no port" in failure(tmp_path / "ttyUSB9")
    (tmp_path / "notes").touch()
    assert "as a serial port" in failure(tmp_path / "notes")
    with closing(UsbBoard(tmp_path)) as board:
        with serial.Serial(board.port, exclusive=True):
            assert "Another program is using" in failure(board.port)
        with monkeypatch.context() as patch:  # file modes do not stop root
            patch.setattr(os, "open", Mock(side_effect=PermissionError(errno.EACCES, "denied")))
            patch.setattr("pathlib.Path.group", lambda _: "uucp")
            assert "sudo usermod -aG uucp $USER" in failure(board.port)


def test_only_a_whole_micropython_for_the_s3_is_an_image(make_image, tmp_path):
    good, path = make_image(), tmp_path / "image.bin"
    for content, flaw in [
        (b"", "cut short"),
        (b"<html>Not found</html>", "not a whole image"),
        (good[images.APPLICATION_AT :], "not a whole image"),
        (good[:-200], "cut short"),
        (good[:-10], "damaged"),
        (good[:-200] + b"!" + good[-199:], "damaged"),
        (make_image("c3"), "another chip"),
        (make_image(says=b"ESPHome."), "not MicroPython"),
        (good + bytes(images.MAX_IMAGE_BYTES), "too big"),
    ]:
        path.write_bytes(content)
        with pytest.raises(Failure, match=flaw):
            images.read_image(path)
    path.write_bytes(good)
    assert images.read_image(path) == good


def test_a_download_is_kept_only_if_its_hash_is_the_pinned_one(tmp_path, monkeypatch):
    build = images.Build("m.bin", hashlib.sha256(b"right").hexdigest())
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        monkeypatch.setattr(images, "DOWNLOADS", f"http://127.0.0.1:{server.server_port}/")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        with pytest.raises(Failure, match="404"):
            images.downloaded(build)
        (tmp_path / "m.bin").write_bytes(b"wrong")
        with pytest.raises(Failure, match="SHA-256"):
            images.downloaded(build)
        (tmp_path / "m.bin").write_bytes(b"right")
        images.downloaded(build)
        server.shutdown()
    assert images.downloaded(build).read_bytes() == b"right"
    with pytest.raises(Failure, match=r"Cannot download.*--micropython"):
        images.downloaded(images.Build("other.bin", ""))


def invitation(host="192.168.1.5", hub="a"):
    return Invitation(hub * 64, "f" * 32, host, 8721)


def test_the_key_is_kept_for_the_same_hub_and_never_shown_to_another():
    paired = settings.with_pairing({}, invitation())
    assert settings.with_pairing(paired, invitation("10.0.0.2"))["key"] == paired["key"]
    assert settings.with_pairing(paired, invitation(hub="b"))["key"] != paired["key"]


def test_an_address_that_a_board_cannot_reach_is_warned_of():
    for host in ("127.0.0.1", "localhost", "0.0.0.0", "[fd00::5]", "100.101.1.2"):
        assert host in settings.address_warning(invitation(host))
    for host in ("192.168.1.5", "10.0.0.2", "hub.local"):
        assert settings.address_warning(invitation(host)) is None


@pytest.mark.parametrize(
    ("name", "password", "works"),
    [
        (" My Café ", " spaces kept ", True),
        ("Anna\u00a0Home 👩\u200d🚀", "", True),
        ("home", "a" * 64, True),
        ("home", "z" * 64, False),
        ("home", "short", False),
        ("é" * 17, "long enough", False),
        ("caf\udce9", "long enough", False),
    ],
)
def test_wifi_details_are_kept_as_typed_or_refused(name, password, works, monkeypatch):
    monkeypatch.setenv(settings.PASSWORD_VARIABLE, password)
    if works:
        assert settings.with_wifi({}, name) == {"wifi_name": name, "wifi_password": password}
    else:
        with pytest.raises(Failure, match="A Wi-Fi"):
            settings.with_wifi({}, name)


def test_the_bundle_compiles_the_same_each_time_and_fits_an_update():
    firmware = bundle.build_firmware()
    assert firmware == bundle.build_firmware()
    assert all(map(update.stays_in_slot, firmware))
    assert len(firmware) <= update.MAX_FILES
    assert sum(map(len, firmware.values())) <= update.MAX_FIRMWARE_BYTES
    assert not any("linux" in path or path.endswith("main.mpy") for path in firmware)
    # The one line under the name that main.py imports.
    assert [path for path in firmware if path.endswith(".py")] == ["satellite_firmware/esp32.py"]
    # Format 6.3, with machine code for xtensawin (architecture 10).
    assert firmware["roomtone_satellite/esp32/dsp.mpy"][:3] == bytes([ord("M"), 6, 10 << 2 | 3])


def test_the_missing_extra_is_named():
    assert "[flash] extra" in run_without(["esptool", "mpremote"], "flash").stderr
