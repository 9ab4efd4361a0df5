"""Estimates the share of an ESP32-S3 core that listening takes. No board has checked it.

The kernels' cycles are counted, by running their compiled code. So are the bytecodes around them
(CPython's, standing in for MicroPython's), the calls into the runtime and the buffers used, but
the price of each of those is an assumption, chosen to be on the high side.
"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from benchmarks.chip.emulated import EmulatedChip
from benchmarks.chip.xtensa import Cost
from roomtone_models.audio import RATE, Samples

CORE_HZ = 240_000_000
BYTECODE_CYCLES = 200
RUNTIME_CALL_CYCLES = 60
CACHE_LINE_BYTES = 32
CACHE_MISS_CYCLES = 100  # each block fetches every buffer that it uses from PSRAM afresh

BLOCK_SAMPLES = 320
WARM_UP_BLOCKS = 1  # fills the first window
MEASURED_BLOCKS = 6  # four steps of a model


def as_i2s(samples: Samples) -> bytes:
    return bytes((samples.astype("<i4") << 16).data)


def estimate_load(model: Path, speech: Samples) -> dict[str, float]:
    chip = EmulatedChip()
    listener = chip.load("benchmarks.chip.listening").Listener(str(model))
    count = WARM_UP_BLOCKS + MEASURED_BLOCKS
    blocks = [as_i2s(each) for each in np.split(speech[: count * BLOCK_SAMPLES], count)]
    for block in blocks[:WARM_UP_BLOCKS]:
        listener.listen(block)
    for kernel in chip.kernels.values():
        kernel.cost = Cost()

    fetched_bytes = bytecodes = 0
    for block in blocks[WARM_UP_BLOCKS:]:
        chip.buffers.clear()
        with _counting_bytecodes() as counted:
            listener.listen(block)
        bytecodes += counted()
        fetched_bytes += sum(chip.buffers.values())

    costs = [kernel.cost for kernel in chip.kernels.values()]
    runtime_calls = sum(cost.runtime_calls for cost in costs)
    cycles = {
        "kernels": sum(cost.cycles for cost in costs),
        "interpreter": bytecodes * BYTECODE_CYCLES + runtime_calls * RUNTIME_CALL_CYCLES,
        "cache": fetched_bytes // CACHE_LINE_BYTES * CACHE_MISS_CYCLES,
    }
    available = CORE_HZ * MEASURED_BLOCKS * BLOCK_SAMPLES / RATE
    shares = {"total": sum(cycles.values())} | cycles
    return {part: round(spent / available, 3) for part, spent in shares.items()}


@contextmanager
def _counting_bytecodes() -> Iterator[Callable[[], int]]:
    count = 0

    def trace(frame: FrameType, event: str, _: Any) -> Any:
        nonlocal count
        if not frame.f_globals["__name__"].startswith(
            ("roomtone_satellite.", "roomtone_protocols.")
        ):
            return None
        frame.f_trace_opcodes = True
        count += event == "opcode"
        return trace

    previous = sys.gettrace()
    sys._getframe().f_trace_opcodes = True  # Python 3.12 reports none unless a frame asks first
    sys.settrace(trace)
    try:
        yield lambda: count
    finally:
        sys.settrace(previous)
