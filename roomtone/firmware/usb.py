"""A board that runs MicroPython, through mpremote: its files, its checks and its log."""

import hashlib
import io
import json
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, redirect_stdout, suppress
from pathlib import PurePosixPath
from typing import Any

from mpremote.transport import TransportError, TransportExecError
from mpremote.transport_serial import SerialTransport

from roomtone.errors import Failure
from roomtone.firmware import images
from roomtone.firmware.ports import likely_ports, why_not_open
from roomtone.logs import printable
from roomtone_protocols.wire.update import WAKE_WORD_FILE
from roomtone_satellite.bundle import ACTIVE_FILE, SLOTS, TRIAL_FILE, Files, lay_out
from roomtone_satellite.esp32.settings import FILE as SETTINGS_FILE

OPEN_TRIES, OPEN_AGAIN_AFTER_S = 5, 0.1
PROMPT_WITHIN_S = 3
PROMPT_TRIES = 5  # a board that is looking up a name is deaf to Ctrl-C, yet must not pass for blank
FIRST_BOOT_WITHIN_S = 60  # MicroPython formats the flash first, and may need a press of RST
CHECK_WITHIN_S = 60
MIN_HEAP_BYTES = 1024 * 1024  # only PSRAM gives this much
CHUNK_BYTES = 1024

_MPY_FORMAT, _MPY_FORMAT_MASK = 0x306, 0x3FF  # 6.3, which our mpy-cross writes


class Board:
    def __init__(self, transport: SerialTransport) -> None:
        self._transport = transport
        transport.exec("import gc, os, sys")

    def must_be_erased_because(self) -> str | None:
        machine, version, mpy_format, heap_bytes = self._transport.eval(
            "(os.uname().machine, tuple(sys.implementation.version)[:2],"
            " getattr(sys.implementation, '_mpy', 0), gc.mem_free())"
        )
        if "ESP32S3" not in machine.replace("-", ""):
            return f"its MicroPython is for {printable(machine)}"
        if version < images.VERSION or mpy_format & _MPY_FORMAT_MASK != _MPY_FORMAT:
            return "it has MicroPython {}.{}, and needs {}.{}".format(*version, *images.VERSION)
        if heap_bytes < MIN_HEAP_BYTES:
            return "its MicroPython finds no PSRAM"
        names = self._transport.eval("os.listdir()")
        names_we_write = {"main.py", SETTINGS_FILE}.intersection(names)
        if names_we_write and not any(slot in names for slot in SLOTS):
            return "it holds another program"
        return None

    def mac(self) -> bytes:
        """As its bootloader gives it."""
        return bytes(self._transport.eval("__import__('machine').unique_id()"))

    def active_slot(self) -> str | None:
        named = (self.read(ACTIVE_FILE) or b"").decode(errors="replace").strip()
        return named if named in SLOTS else None

    def settings(self) -> dict[str, Any]:
        """Damaged settings count as none."""
        try:
            settings = json.loads(self.read(SETTINGS_FILE) or b"{}") if self.active_slot() else {}
        except ValueError:
            return {}
        return settings if isinstance(settings, dict) else {}

    def wake_word(self) -> bytes | None:
        slot = self.active_slot()
        return self.read(f"{slot}/{WAKE_WORD_FILE}") if slot else None

    def read(self, path: str) -> bytes | None:
        if not self._transport.fs_exists(path):
            return None
        return bytes(self._transport.fs_readfile(path, CHUNK_BYTES))

    def install(
        self,
        firmware: Files,
        wake_word: bytes,
        settings: dict[str, Any],
        progress: Callable[[int, int], None],
    ) -> None:
        """It fills the spare slot first, so a pulled cable leaves the old firmware."""
        slot = SLOTS[1] if self.active_slot() == SLOTS[0] else SLOTS[0]
        files = lay_out(firmware, wake_word, slot)
        active = files.pop(ACTIVE_FILE)
        # MicroPython's JSON does not join the two escapes of a character such as an emoji.
        files[SETTINGS_FILE] = json.dumps(settings, ensure_ascii=False, indent=2).encode()
        files[ACTIVE_FILE] = active
        self._remove(TRIAL_FILE)
        self._remove(slot)
        folders = {str(folder) for path in files for folder in PurePosixPath(path).parents[:-1]}
        for folder in sorted(folders):
            self._transport.fs_mkdir(folder)
        written, total = 0, sum(map(len, files.values()))
        for path, content in files.items():
            self._write(path, content)
            written += len(content)
            progress(written, total)

    def check(self, on_line: Callable[[str], None]) -> None:
        slot, pending = self.active_slot(), bytearray()

        def consume(received: bytes) -> None:
            pending.extend(received)
            if received == b"\n":
                on_line(pending.decode(errors="replace").strip())
                pending.clear()

        code = (
            f"sys.path.insert(0, {slot!r})\nfrom roomtone_satellite.esp32 import check\ncheck.run()"
        )
        _, crash = self._transport.exec_raw(code, CHECK_WITHIN_S, consume)
        if crash:
            raise TransportExecError(b"", crash.decode(errors="replace"))

    def start(self) -> None:
        """Run main.py. A soft reset keeps the USB port, but would keep the old Wi-Fi too."""
        self._transport.exec("import network\nnetwork.WLAN(network.WLAN.IF_STA).active(False)")
        _soft_reset(self._transport)

    def log(self, for_s: float) -> Iterator[str]:
        deadline, pending = time.monotonic() + for_s, b""
        while time.monotonic() < deadline:
            pending += self._transport.serial.readline(CHUNK_BYTES)
            if pending.endswith(b"\n"):
                if line := pending.decode(errors="replace").strip():
                    yield printable(line)
                pending = b""

    def _write(self, path: str, content: bytes) -> None:
        """The file takes its name only once the flash is seen to hold it."""
        draft = f"{path}.new"
        self._transport.fs_writefile(draft, content, CHUNK_BYTES)
        if self._transport.fs_hashfile(draft, "sha256") != hashlib.sha256(content).digest():
            raise Failure(f"{path} was damaged on its way to the board. Try another cable.")
        self._transport.exec(f"os.rename({draft!r}, {path!r})")

    def _remove(self, path: str) -> None:
        if self._transport.fs_isdir(path):
            for entry in self._transport.fs_listdir(path):
                self._remove(f"{path}/{entry.name}")
            self._transport.fs_rmdir(path)
        elif self._transport.fs_exists(path):
            self._transport.fs_rmfile(path)


@contextmanager
def prompt(port: str) -> Iterator[Board | None]:
    """Yield the board with its program stopped for the while, or None if it has no MicroPython."""
    transport = _open(port)
    try:
        yield Board(transport) if _interrupt(transport) else None
    except TransportExecError as error:
        said = printable(error.error_output.strip().rpartition("\n")[2])
        raise Failure(f"The board failed with {said}. Try `roomtone flash --erase`.") from None
    except (TransportError, OSError) as error:
        raise Failure(
            f"The board stopped answering, or its flash is full ({printable(str(error))}). "
            "Check the cable and run this again; if it fails again, add --erase."
        ) from None
    finally:
        with suppress(OSError), closing(transport):  # it may have been unplugged
            if transport.in_raw_repl:
                _soft_reset(transport)


@contextmanager
def prompt_after_restart(port: str, ports_before: set[str]) -> Iterator[Board]:
    """MicroPython's own USB port may have another name than the bootloader's."""
    deadline = time.monotonic() + FIRST_BOOT_WITHIN_S
    while time.monotonic() < deadline:
        for candidate in (*(likely_ports().keys() - ports_before - {port}), port):
            with ExitStack() as stack:
                try:
                    board = stack.enter_context(prompt(candidate))
                except Failure:  # the port is not back yet
                    continue
                if board:
                    yield board
                    return
        time.sleep(0.5)
    raise Failure(
        "MicroPython is written, but has not started. Press the board's RST button, and run this "
        "again. Its settings are kept for it."
    )


def _open(port: str) -> SerialTransport:
    """Whoever used the port last may take a moment to let go of it."""
    for _ in range(OPEN_TRIES):
        with suppress(TransportError, ValueError):
            return SerialTransport(port, timeout=PROMPT_WITHIN_S)
        time.sleep(OPEN_AGAIN_AFTER_S)
    raise why_not_open(port)


def _soft_reset(transport: SerialTransport) -> None:
    transport.serial.write(b"\x03")  # in case the user broke off a check
    transport.exit_raw_repl()  # from the raw prompt, a reset would not run main.py
    transport.read_until(1, b">>> ", timeout_overall=PROMPT_WITHIN_S)
    transport.serial.write(b"\x04")


def _interrupt(transport: SerialTransport) -> bool:
    for _ in range(PROMPT_TRIES):
        # mpremote prints whatever it received in place of a prompt.
        with suppress(TransportError), redirect_stdout(io.StringIO()):
            transport.enter_raw_repl(timeout_overall=PROMPT_WITHIN_S)
            return True
    return False
