"""From a board in any state to a satellite. Nothing is written until every answer is in."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import typer
from rich.progress import Progress

from roomtone.errors import Failure
from roomtone.firmware import chip, images, rescue, usb
from roomtone.firmware.ports import likely_ports
from roomtone.firmware.settings import Settings
from roomtone_models.chip_wake_word import convert
from roomtone_protocols.wire.update import VERSION_FILE
from roomtone_satellite import bundle

CONNECT_WITHIN_S = 45


@dataclass
class Flashing:
    port: str
    change_settings: Callable[[Settings], Settings]
    wake_word: str | None
    micropython: Path | None
    erase: bool
    ask_first: bool

    def run(self) -> None:
        wake_word = convert(self.wake_word) if self.wake_word else None
        image = images.read_image(self.micropython) if self.micropython else None
        firmware = bundle.build_firmware()
        settings: Settings = {}
        unfit: str | None = "--erase was given"
        if not self.erase:
            print(f"Looking at the board on {self.port}.")
            with usb.prompt(self.port) as board:
                unfit = board.must_be_erased_because() if board else "no MicroPython answers"
                if board:
                    settings, wake_word = board.settings(), wake_word or board.wake_word()
                if board and not unfit:
                    settings = self.change_settings(settings or rescue.kept(board.mac()))
                    _install(board, firmware, wake_word, settings)
                    return
        other_ports = set(likely_ports())
        with chip.bootloader(self.port) as bootloader:
            bootloader.check_flash()
            image = image or images.read_image(images.downloaded(bootloader.build()))
            if not self.erase:
                settings = settings or rescue.kept(bootloader.mac())
            self._confirm(f"The board on {self.port} must be erased, as {unfit}.", bool(settings))
            settings = self.change_settings(settings)
            rescue.keep(bootloader.mac(), settings)
            bootloader.erase_and_write(image)
        print("Waiting for MicroPython to start. If that takes 15 s, press the board's RST button.")
        with usb.prompt_after_restart(self.port, other_ports) as board:
            if unfit := board.must_be_erased_because():
                raise Failure(
                    f"This board cannot run the firmware: {unfit}. An N16R8 or N8R8 board needs "
                    f"{images.OCTAL_PSRAM.name}, which is the default without --micropython."
                )
            _install(board, firmware, wake_word, settings)

    def _confirm(self, why: str, keeps_settings: bool) -> None:
        loss = "Only Roomtone's settings are kept." if keeps_settings else "All on it will be lost."
        if self.ask_first and not typer.confirm(f"{why} {loss} Erase it?"):
            raise Failure("The board was left as it was.")


def _install(
    board: usb.Board, firmware: bundle.Files, wake_word: bytes | None, settings: Settings
) -> None:
    wake_word = wake_word or convert(bundle.DEFAULT_WAKE_WORD)
    with Progress(transient=True) as bar:
        task = bar.add_task("Copying the firmware")
        board.install(
            firmware,
            wake_word,
            settings,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    rescue.drop(board.mac())
    print(f"Installed firmware {firmware[VERSION_FILE].decode()}. The board says:")
    board.start()
    for line in board.log(CONNECT_WITHIN_S):
        print(f"  {line}")
        if "Connected to the hub" in line:
            print("Test its wiring with `roomtone flash --check`.")
            return
    raise Failure(
        f"The board has not reached the hub in {CONNECT_WITHIN_S} s, and keeps trying. Check that "
        "the hub is running and the Wi-Fi is 2.4 GHz. To type the password again, run "
        "`roomtone flash --wifi NAME`; to pair again, `roomtone flash --room ROOM`."
    )
