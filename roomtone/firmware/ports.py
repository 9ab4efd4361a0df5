"""Finding a board's serial port, and saying why one cannot be opened."""

import errno
import re
import sys
from pathlib import Path

import serial
from serial.tools import list_ports

from roomtone.errors import Failure
from roomtone.logs import printable

# Espressif's own USB, and the serial bridges on its boards: Silicon Labs, WCH and FTDI.
_VENDORS = (0x303A, 0x10C4, 0x1A86, 0x0403)
# A home's radio sticks use the same chips, and probing one would restart it.
_RADIO_STICK = re.compile(r"zigbee|z-?wave|zbt-|zwa-|skyconnect|conbee|slzb|sonoff", re.IGNORECASE)


def likely_ports() -> dict[str, str]:
    """Return the description of each port that may have a board on it."""
    return {
        port.device: printable(port.description)
        for port in list_ports.comports()
        if port.vid in _VENDORS and not _RADIO_STICK.search(f"{port.description} {port.product}")
    }


def only_port() -> str:
    ports = likely_ports()
    if not ports:
        raise Failure(
            "No board is plugged in. Use a USB cable that carries data (many only charge), try "
            "the board's other socket, or name the port with --port."
        )
    if len(ports) > 1:
        listed = "".join(f"\n  --port {device}  ({about})" for device, about in ports.items())
        raise Failure(f"Several boards may be plugged in. Unplug the others, or choose:{listed}")
    return next(iter(ports))


def why_not_open(port: str) -> Failure:
    """esptool and mpremote both hide the cause, so this tries again to learn it."""
    try:
        serial.Serial(port, exclusive=True).close()
    except OSError as error:
        denied_on_windows = sys.platform == "win32" and "PermissionError" in str(error)
        if error.errno in (errno.EBUSY, errno.EAGAIN) or denied_on_windows:
            return Failure(
                f"Another program is using {port}. Close any serial monitor (Thonny, Arduino, "
                "screen, mpremote). If none is open, wait ten seconds: ModemManager probes new "
                "ports."
            )
        if error.errno == errno.EACCES:
            return Failure(f"You may not use {port}. {_how_to_get_permission(Path(port))}")
        if error.errno == errno.ENOENT:
            return Failure(f"There is no port {port}. Plug the board in, or leave out --port.")
        return Failure(f"Cannot open {port} as a serial port ({error}). Choose another --port.")
    return Failure(f"{port} could not be opened a moment ago. Run this again.")


def _how_to_get_permission(port: Path) -> str:
    try:
        group = port.group()
    except (OSError, KeyError):
        group = "root"
    if group == "root":
        return f"Run `sudo chown $USER {port}`, which lasts until the board is unplugged."
    return f"Run `sudo usermod -aG {group} $USER`, then log out and in again."
