"""Receives new firmware into the spare slot (docs/internals/satellite.md).

The running slot is only ever read. The work is cut into steps of about one block of flash, and
each waits for an event from the hub, so audio is served in between.
"""

# A board has neither pathlib nor contextlib.
# ruff: noqa: PTH102, PTH106, PTH107, PTH116, PTH123, PTH208, SIM105

import binascii
import hashlib
import os

from roomtone_protocols.wire import update
from roomtone_protocols.wire.framing import Event

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator
    from typing import Any

    from roomtone_satellite.esp32.main import Slots

    # Yields the fields of an ask, and is sent the answer's payload. No fields: only a pause.
    Steps = Generator[dict[str, Any], bytes, None]

_FOLDER = 0x4000


class Updates:
    def __init__(self, slots: "Slots") -> None:
        self._slots = slots
        with open(f"{slots.running}/{update.VERSION_FILE}") as file:
            self.version = file.read()
        self._steps: Steps | None = None
        self._attempt = None
        self._ready = False

    def confirm(self) -> None:
        """This firmware works: boot it from now on."""
        self._slots.keep_running()

    def receive(self, event: Event, send: "Callable[[Event], None]") -> None:
        try:
            answer = self._answer(event)
        except (OSError, ValueError, KeyError, TypeError) as error:
            self._abandon()
            cause = (
                f"its flash failed or is full ({error})" if isinstance(error, OSError) else error
            )
            answer = Event(update.FAILED, {"text": str(cause)})
        if answer:
            answer.data["attempt"] = event.data.get("attempt")
            send(answer)

    def _answer(self, event: Event) -> "Event | None":
        if event.type == update.QUERY:
            slots = self._slots
            return Event(update.STATE, {"on_trial": slots.on_trial, "failure": slots.failure})
        if event.type == update.OFFER:
            if self._slots.on_trial:  # the spare slot is the only one that is known to work
                raise ValueError("it is still trying out the last update")
            self._abandon()
            self._attempt = event.data["attempt"]
            self._steps = self._install(event.data["files"])
            return Event(update.ASK, next(self._steps))
        if event.data.get("attempt") != self._attempt:
            return None
        if event.type == update.DATA and self._steps:
            try:
                return Event(update.ASK, self._steps.send(event.payload))
            except StopIteration:
                self._steps, self._ready = None, True
                return Event(update.READY)
        if event.type == update.RESTART and self._ready:
            self._slots.try_spare()
        return None

    def _abandon(self) -> None:
        steps, self._steps, self._ready = self._steps, None, False
        if steps:
            try:
                steps.close()
            except OSError:  # in closing a file that will be removed anyway
                pass

    def _install(self, files: "list[tuple[str, int, str]]") -> "Steps":
        if not all(isinstance(path, str) and update.stays_in_slot(path) for path, _, _ in files):
            raise ValueError("the update names a file outside its slot")
        if not all(0 <= size <= update.MAX_FIRMWARE_BYTES for _, size, _ in files):
            raise ValueError("the update has a file of an impossible size")
        running, spare = self._slots.running, self._slots.spare
        for _ in _remove_tree(spare):
            yield {}
        for path, size, digest in files:
            _make_folders(f"{spare}/{path}")
            yield {}
            yield from _fetch(path, size, f"{spare}/{path}")
            yield from _verify(f"{spare}/{path}", digest)
        if update.WAKE_WORD_FILE in os.listdir(running):
            yield from _copy(
                f"{running}/{update.WAKE_WORD_FILE}", f"{spare}/{update.WAKE_WORD_FILE}"
            )


def _remove_tree(path: str) -> "Iterator[None]":
    """Yields after each removal."""
    try:
        is_folder = os.stat(path)[0] & _FOLDER
    except OSError:
        is_folder = None
    if is_folder:
        for name in os.listdir(path):
            yield from _remove_tree(f"{path}/{name}")
        os.rmdir(path)
    elif is_folder is not None:
        os.remove(path)
    yield


def _make_folders(file_path: str) -> None:
    names = file_path.split("/")
    for depth in range(1, len(names)):
        try:
            os.mkdir("/".join(names[:depth]))
        except OSError:  # it is there; any other cause stops the file from opening
            pass


def _fetch(path: str, size: int, target: str) -> "Steps":
    with open(target, "wb") as file:
        for offset in range(0, size, update.CHUNK_BYTES):
            file.write((yield {"path": path, "offset": offset}))
        yield {}


def _copy(source: str, target: str) -> "Steps":
    digest = hashlib.sha256()
    with open(source, "rb") as original, open(target, "wb") as copy:
        while block := original.read(update.CHUNK_BYTES):
            digest.update(block)
            copy.write(block)
            yield {}
    yield from _verify(target, binascii.hexlify(digest.digest()).decode())


def _verify(path: str, expected: str) -> "Steps":
    """It hashes what the flash holds, not what was received."""
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(update.CHUNK_BYTES):
            digest.update(block)
            yield {}
    if digest.digest() != binascii.unhexlify(expected):
        raise ValueError(f"{path} was damaged on its way into the flash")
