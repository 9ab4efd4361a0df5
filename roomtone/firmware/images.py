"""MicroPython's image for the chip: a pinned download, or the user's file."""

import hashlib
import struct
from pathlib import Path
from typing import NamedTuple

import httpx
from esptool.bin_image import LoadFirmwareImage
from esptool.targets import ESP32S3ROM
from esptool.util import FatalError

from roomtone.errors import Failure
from roomtone_models.fetch import fetched

VERSION = (1, 29)
DOWNLOADS = "https://micropython.org/resources/firmware/"
MAX_IMAGE_BYTES = 4 * 1024 * 1024
APPLICATION_AT = 0x10000  # the bootloader and the partition table come before it


class Build(NamedTuple):
    name: str
    sha256: str  # docs/internals/untested.md says where these come from


OCTAL_PSRAM = Build(
    "ESP32_GENERIC_S3-SPIRAM_OCT-20260824-v1.29.0.bin",
    "ab24eadfe3ef0e6ee38834d730e648def7cd82f3fa51ee0bbc59c29a6e1bd176",
)
QUAD_PSRAM = Build(
    "ESP32_GENERIC_S3-20260824-v1.29.0.bin",
    "1dd9dcd27ba2d6a1cb7f7b49a063f46d3d807d68b0151161233920228285e300",
)


def downloaded(build: Build) -> Path:
    """Only the first call needs the internet."""
    name = f"micropython/{build.name.removesuffix('.bin')}"
    return fetched(name, lambda folder: _download(build, folder / build.name)) / build.name


def _download(build: Build, target: Path) -> None:
    url, image = DOWNLOADS + build.name, bytearray()
    cure = "Try again, or download it yourself and pass it with --micropython FILE."
    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=30) as response:
            if not response.is_success:
                raise Failure(f"{url} answered {response.status_code}. {cure}")
            for chunk in response.iter_bytes():
                image += chunk
                if len(image) > MAX_IMAGE_BYTES:
                    break
    except httpx.HTTPError as error:
        raise Failure(f"Cannot download {url} ({error}). {cure}") from None
    if hashlib.sha256(image).hexdigest() != build.sha256:
        raise Failure(f"What came from {url} does not have the expected SHA-256. {cure}")
    target.write_bytes(image)


def read_image(path: Path) -> bytes:
    """Return the image, if it is whole and for this chip."""
    try:
        with path.open("rb") as file:
            image = file.read(MAX_IMAGE_BYTES + 1)
    except OSError as error:
        raise Failure(f"Cannot read {path}: {error.strerror}.") from None
    if flaw := _flaw(image):
        raise Failure(
            f"{path} {flaw}. For an N16R8 board, download {DOWNLOADS}{OCTAL_PSRAM.name} "
            "(the .bin, not the .app-bin or the .uf2)."
        )
    return image


def _flaw(image: bytes) -> str | None:
    if len(image) > MAX_IMAGE_BYTES:
        return "is too big to be MicroPython"
    for offset in (0, APPLICATION_AT):
        try:
            part = LoadFirmwareImage("esp32s3", image[offset:])
        except (FatalError, RuntimeError, struct.error, TypeError):
            return "is cut short, or is not a whole image for the ESP32-S3"
        if part.chip_id != ESP32S3ROM.IMAGE_CHIP_ID:
            return "is for another chip than the ESP32-S3"
        hash_differs = part.append_digest and part.stored_digest != part.calc_digest
        if hash_differs or part.checksum != part.calculate_checksum():
            return "is damaged"
    return None if b"MicroPython" in image else "is not MicroPython"
