"""The chip's own bootloader, through esptool: what the board is, and writing MicroPython."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from esptool import cmds
from esptool.loader import ESPLoader
from esptool.util import FatalError, flash_size_bytes

from roomtone.errors import Failure
from roomtone.firmware import images
from roomtone.firmware.ports import why_not_open

CHIP_NAME = "ESP32-S3"
MIN_FLASH_MB = 4  # MicroPython takes the first two
FAST_BAUD = 460_800

# By the PSRAM_CAP fuses: 8 and 16 MB are octal, 2 and 4 MB are quad.
_BUILDS = {1: images.OCTAL_PSRAM, 3: images.OCTAL_PSRAM, 2: images.QUAD_PSRAM, 4: images.QUAD_PSRAM}
_RIGHT_BOARD = "Use an ESP32-S3 marked N16R8 or N8R8, or run ESPHome on this one."


class Chip:
    def __init__(self, loader: ESPLoader) -> None:
        self._loader = loader

    def mac(self) -> bytes:
        return bytes(self._loader.read_mac())

    def check_flash(self) -> None:
        size = cmds.detect_flash_size(self._loader)
        if size is None:
            raise Failure(
                "The board's flash does not answer. Take any wires off GPIO 26-37, and try again."
            )
        if flash_size_bytes(size) < MIN_FLASH_MB * 1024 * 1024:
            raise Failure(
                f"This board has {size} of flash, and needs {MIN_FLASH_MB}MB. {_RIGHT_BOARD}"
            )

    def build(self) -> images.Build:
        """Return the MicroPython that can use this chip's PSRAM."""
        if build := _BUILDS.get(self._loader.get_psram_cap()):
            return build
        raise Failure(
            f"This chip has no PSRAM, which the firmware needs. {_RIGHT_BOARD} If the board has "
            "a PSRAM chip of its own, pass MicroPython for it with --micropython FILE."
        )

    def erase_and_write(self, image: bytes) -> None:
        """esptool compares the flash's hash with the image's."""
        self._loader.change_baud(FAST_BAUD)
        cmds.erase_flash(self._loader)
        cmds.write_flash(self._loader, [(0, image)])


@contextmanager
def bootloader(port: str) -> Iterator[Chip]:
    """Afterwards the board restarts, into whatever its flash then holds."""
    with _connect(port) as loader:
        try:
            if loader.CHIP_NAME != CHIP_NAME:
                raise Failure(
                    f"This is an {loader.CHIP_NAME}, and the firmware needs an {CHIP_NAME}. "
                    + _RIGHT_BOARD
                )
            loader = cmds.run_stub(loader)
            cmds.attach_flash(loader)
            yield Chip(loader)
        except (FatalError, OSError) as error:
            raise Failure(
                f"Flashing failed: {error}\nUse a short cable with no USB hub, and run this again."
            ) from None
        finally:
            with suppress(FatalError, OSError):  # it was unplugged
                cmds.reset_chip(loader, "hard-reset")


def _connect(port: str) -> ESPLoader:
    try:
        return cmds.detect_chip(port)
    except (FatalError, OSError) as error:
        if str(error).startswith("Could not open"):
            raise why_not_open(port) from None
        raise Failure(
            f"No ESP32 answers on {port}. Hold the board's BOOT button, press and release RST, "
            "release BOOT, and run this again. If it has a socket marked UART or COM, use that."
        ) from None
