"""Runs in MicroPython: boots main.py from littlefs, on a flash that records every write.

The folder that it starts in holds `old` (a board's files) and `new` (firmware to send).
"""

# ruff: noqa: PTH102, PTH109, PTH123, SIM105, SIM115

import asyncio
import binascii
import hashlib
import os
import sys

import vfs

BLOCK, BLOCKS = 4096, 64


class Reset(BaseException):
    pass


class Machine:
    watchdog_ms = None

    def reset(self):
        raise Reset

    def WDT(self, timeout):  # noqa: N802
        self.watchdog_ms = timeout

    def sleep(self, seconds):
        """It stands in for `time` too."""


class Flash:
    def __init__(self, data):
        self.data, self.writes = bytearray(data), []

    def readblocks(self, block, into, offset=0):
        start = block * BLOCK + offset
        into[:] = memoryview(self.data)[start : start + len(into)]

    def writeblocks(self, block, data, offset=0):
        start = block * BLOCK + offset
        self.writes.append((start, bytes(data)))
        self.data[start : start + len(data)] = data

    def ioctl(self, operation, block):
        if operation == 6:
            self.writeblocks(block, b"\xff" * BLOCK)
        return {4: BLOCKS, 5: BLOCK}.get(operation, 0)


def read_files(folder):
    files = {}
    for entry in list(os.ilistdir(folder)):
        name, path = entry[0], folder + "/" + entry[0]
        if entry[1] == 0x4000:
            files.update({name + "/" + inner: data for inner, data in read_files(path).items()})
        else:
            with open(path, "rb") as file:
                files[name] = file.read()
    return files


OLD, NEW = read_files(os.getcwd() + "/old"), read_files(os.getcwd() + "/new")
machine = sys.modules["machine"] = sys.modules["time"] = Machine()
on_boot = None  # the firmware's board.run calls it


def mount(flash):
    os.chdir("/")
    try:
        vfs.umount("/flash")
    except OSError:
        pass
    vfs.mount(vfs.VfsLfs2(flash, mtime=False), "/flash")
    os.chdir("/flash")


def flashed():
    flash = Flash(b"\xff" * BLOCK * BLOCKS)
    vfs.VfsLfs2.mkfs(flash)
    mount(flash)
    for path, data in OLD.items():
        names = path.split("/")
        for depth in range(1, len(names)):
            try:
                os.mkdir("/".join(names[:depth]))
            except OSError:
                pass
        with open(path, "wb") as file:
            file.write(data)
    return Flash(flash.data)


def boot(flash, program=lambda updates: None):
    """Return the version that ran, once its slot is seen to be whole."""
    global on_boot
    ran = []

    def on_boot(slot, updates):
        whole = {path[7:]: data for path, data in OLD.items() if path.startswith("slot_a/")}
        if updates.version != "old":
            whole = dict(NEW, **{"wake_word.bin": whole["wake_word.bin"]})
        if read_files(slot) != whole:
            raise SystemExit(f"{slot} is not whole")
        ran.append(updates.version)
        program(updates)
        raise Reset

    mount(flash)
    sys.path[:] = [".frozen"]
    for name in list(sys.modules):
        if name.startswith(("roomtone_", "satellite_firmware")):
            del sys.modules[name]
    asyncio.new_event_loop()
    try:
        exec(open("main.py").read(), {"__name__": "__main__"})
    except Reset:
        pass
    return ran[0] if ran else None


def tell(updates, kind, payload=b"", **fields):
    from roomtone_protocols.wire.framing import Event

    answers = []
    updates.receive(
        Event("update-" + kind, dict({"attempt": 1}, **fields), payload), answers.append
    )
    return answers[0] if answers else None


def send(updates, files=NEW, spoil=lambda chunk: chunk):
    """Play the hub, up to the restart. Return the last answer."""
    listed = [
        [path, len(data), binascii.hexlify(hashlib.sha256(data).digest()).decode()]
        for path, data in files.items()
    ]
    answer = tell(updates, "offer", files=listed)
    while answer.type == "update-ask":
        chunk = files.get(answer.data.get("path"), b"")[answer.data.get("offset", 0) :][:BLOCK]
        answer = tell(updates, "data", spoil(chunk))
    tell(updates, "restart")
    return answer


def confirm(updates):
    updates.confirm()


def after_each_cut(before, writes):
    """Yield the flash as a power cut leaves it: in the middle of each write, and after it."""
    data = bytearray(before)
    for start, written in writes:
        for part in (written[: len(written) // 2], written):
            data[start : start + len(part)] = part
            yield Flash(data)
