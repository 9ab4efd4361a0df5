import pytest
from esptool.bin_image import ESP32C3FirmwareImage, ESP32S3FirmwareImage, ImageSegment
from serial.tools import list_ports

from roomtone.firmware import images


@pytest.fixture(autouse=True)
def nothing_real(monkeypatch, tmp_path):
    """No test may touch a board that is plugged in, or micropython.org."""
    monkeypatch.setattr(list_ports, "comports", list)
    monkeypatch.setattr(images, "DOWNLOADS", "no-such-scheme://")
    monkeypatch.setenv("ROOMTONE_MODELS", str(tmp_path / "models"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def make_image():
    """A bootloader and an application, as esptool itself writes them."""

    def make(chip="s3", says=b"MicroPython."):
        part = {"s3": ESP32S3FirmwareImage, "c3": ESP32C3FirmwareImage}[chip]()
        part.segments = [ImageSegment(0x3FC90000, says * 100)]
        part.segments[0].name = "data"
        return part.save(None).ljust(images.APPLICATION_AT, b"\xff") + part.save(None)

    return make
