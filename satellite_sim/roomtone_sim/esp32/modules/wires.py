"""The board's end of the line to `SimulatedBoard`. The modules in this folder run on MicroPython.

Time on the I2S bus moves a block at a time, and only while the firmware waits for its microphone.
So a busy computer slows the simulation down and loses nothing; a stall has to be asked for.
"""

import json
import os
import select
import struct

BLOCK_BYTES = 640

world = json.loads(os.getenv("BOARD_WORLD"))
colour = bytes(3)
captured = bytearray()  # 32-bit samples
capacity = 0
to_play = bytearray()
blocks = 0  # that have passed

_line = open(int(os.getenv("BOARD_LINE")), "r+b")  # noqa: PTH123, SIM115
_poller = select.poll()
_poller.register(_line, select.POLLIN)
_answered = False


def tell_host(*words):
    print("\x1e" + " ".join(str(word) for word in words))


def is_wired(**pins):
    return all(world["wiring"].get(name) == pin.number for name, pin in pins.items())


def idle(wait_ms):
    """Let the next block pass, if it is due within `wait_ms`."""
    _answer()
    if _poller.poll(wait_ms):
        while _pass_block():
            _answer()


def _answer():
    global _answered
    if not _answered:
        _answered = True
        block = to_play[:BLOCK_BYTES]
        to_play[:BLOCK_BYTES] = b""
        _line.write(colour + block + bytes(BLOCK_BYTES - len(block)))


def _pass_block():
    """Return whether the firmware is stalled during it."""
    global _answered, blocks
    header = _line.read(3)
    if not header:
        raise SystemExit  # the host has gone
    stalled, news_bytes = struct.unpack("<BH", header)
    if news_bytes:
        world.update(json.loads(_line.read(news_bytes)))
    captured.extend(_line.read(2 * BLOCK_BYTES))
    captured[: max(0, len(captured) - capacity)] = b""  # as on the chip, an overrun is silent
    blocks += 1
    _answered = False
    return stalled
