"""The board's main.py: chooses one of two firmware slots and runs it (docs/internals/satellite.md).

Updates over the link never replace this file, and it trusts nothing in a slot. Its state changes
only by renaming or removing a file, which a power cut cannot leave half done.
"""

# A board has no pathlib.
# ruff: noqa: PTH104, PTH107, PTH123

import asyncio
import os
import sys
import time

import machine

SLOTS = ("slot_a", "slot_b")
ACTIVE_FILE = "active"  # names the slot that is known to work
TRIAL_FILE = "trial"  # while it exists, the next boot tries the other slot
FAILURE_FILE = "failure"  # why the last trial failed

TRIAL_S = 90
SAFE_BOOT_S = 0.5  # time for a Ctrl-C, even if the firmware crashes the chip at once
RESTART_AFTER_S = 5
UPLOAD_WITHIN_S = 3600


class Slots:
    def __init__(self) -> None:
        active = SLOTS.index(_read(ACTIVE_FILE) or SLOTS[0])
        # Removed before the trial begins, so whatever ends it, the next boot is the old firmware.
        self.on_trial = _remove(TRIAL_FILE)
        self.running = SLOTS[1 - active if self.on_trial else active]
        self.spare = SLOTS[active if self.on_trial else 1 - active]
        self.failure = _read(FAILURE_FILE)

    def try_spare(self) -> None:
        _remove(FAILURE_FILE)
        _write(TRIAL_FILE, "")
        machine.reset()

    def keep_running(self) -> None:
        if self.on_trial:
            _write(ACTIVE_FILE, self.running)
            self.on_trial = False

    def fail_trial(self, reason: str) -> None:
        if self.on_trial:
            try:
                _write(FAILURE_FILE, reason)
            finally:
                machine.reset()


def _read(path: str) -> str:
    try:
        with open(path) as file:
            return str(file.read()).strip()
    except OSError:
        return ""


def _write(path: str, text: str) -> None:
    with open(path + ".new", "w") as file:
        file.write(text)
    os.rename(path + ".new", path)


def _remove(path: str) -> bool:
    try:
        os.remove(path)
    except OSError:
        return False
    return True


async def _end_trial(slots: Slots) -> None:
    await asyncio.sleep(TRIAL_S)
    slots.fail_trial(f"it was not connected and listening within {TRIAL_S} s")


def _run(slots: Slots) -> None:
    if slots.on_trial:
        # The task starts with the firmware's event loop; the watchdog is for a hang before that.
        machine.WDT(timeout=(TRIAL_S + RESTART_AFTER_S) * 1000)
        asyncio.create_task(_end_trial(slots))  # noqa: RUF006 (MicroPython's queue holds it)
    sys.path.insert(0, slots.running)
    from satellite_firmware.esp32 import board, update  # type: ignore[import-not-found]

    board.run(slots.running, update.Updates(slots))


def _boot() -> None:
    time.sleep(SAFE_BOOT_S)
    slots = Slots()
    try:
        _run(slots)
        slots.fail_trial("it stopped")
    except Exception as error:
        sys.print_exception(error)  # type: ignore[attr-defined,unused-ignore]
        slots.fail_trial(f"{type(error).__name__}: {error}")
    time.sleep(RESTART_AFTER_S)
    machine.reset()


if __name__ == "__main__":
    try:
        _boot()
    except KeyboardInterrupt:
        # Someone wants the prompt. The watchdog cannot be stopped, but it can be put off.
        machine.WDT(timeout=UPLOAD_WITHIN_S * 1000)
