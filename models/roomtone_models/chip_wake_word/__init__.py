"""Converts a microWakeWord model to the file that an ESP32 runs (docs/internals/satellite.md)."""

import json
import struct
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roomtone_models.chip_wake_word import fixed_point, frontend_tables
from roomtone_models.chip_wake_word.graph import Unsupported
from roomtone_models.chip_wake_word.network import Layer, Network, trace
from roomtone_models.errors import ModelError
from roomtone_models.wake_word import MicroWakeWord

MAGIC = b"RTWW"
VERSION = 1
STEP_MS = 10
MAX_AVERAGED = 100

# Work is counted in a dense layer's multiplications.
MAX_WORK_PER_S = 3_200_000  # the estimated load would be just under 45% of a core
DEPTHWISE_WORK = 4  # one of its multiplications
LAYER_WORK = 900  # calling the kernels
CHANNEL_WORK = 16  # starting and rescaling one sum

_DAMAGE = (struct.error, ArithmeticError, AttributeError, LookupError, TypeError, ValueError)


def convert(model: str | Path) -> bytes:
    """`model` is a built-in name, or the path of a model's .json (or the .tflite beside it)."""
    reference = MicroWakeWord(model)  # refuses what is missing, damaged or of another kind
    manifest = reference.manifest
    try:
        settings = json.loads(manifest.read_bytes())
        averaged = _checked_averaging(settings["micro"])
        header = {"phrase": reference.phrase, "threshold": reference.threshold}
        weights = (manifest.parent / settings["model"]).read_bytes()
        return compile_model(weights, header | {"averaged": averaged})
    except Unsupported as reason:
        raise ModelError(
            f"An ESP32 cannot run {manifest}: {reason}. Choose a built-in wake word, "
            "train one with microWakeWord's default layers, or let the hub listen for it."
        ) from reason


def compile_model(weights: bytes, header: dict[str, Any]) -> bytes:
    """A flatbuffer has no checks of its own, so damage shows as any error of indexing or sums."""
    try:
        with np.errstate(all="raise", under="ignore"):
            network = trace(weights)
            _check_work(network)
            return _pack(header, network)
    except _DAMAGE as error:
        raise Unsupported("it is damaged, or laid out in an unknown way") from error


def _checked_averaging(settings: dict[str, Any]) -> int:
    if (step := settings.get("feature_step_size", STEP_MS)) != STEP_MS:
        raise Unsupported(f"its feature_step_size is {step!r}, and must be {STEP_MS}")
    averaged = settings["sliding_window_size"]
    if not isinstance(averaged, int) or not 1 <= averaged <= MAX_AVERAGED:
        raise Unsupported(f"its sliding_window_size must be from 1 to {MAX_AVERAGED}")
    return averaged


def _check_work(network: Network) -> None:
    work = sum(
        fixed_point.padded(layer).size * (DEPTHWISE_WORK if layer.depthwise else 1)
        + len(layer.weights) * CHANNEL_WORK
        + LAYER_WORK
        for layer in network.layers
    )
    share = work * 1000 / (network.frames * STEP_MS) / MAX_WORK_PER_S
    if share > 1:
        raise Unsupported(f"it is too heavy, at {share:.0%} of the work that the chip has time for")


class _Tables:
    def __init__(self) -> None:
        self.data = b""

    def add(self, table: NDArray[Any]) -> list[int]:
        """Return its start and size."""
        place = [len(self.data), table.nbytes]
        self.data += _aligned(table.tobytes(), b"\0")
        return place


def _pack(header: dict[str, Any], network: Network) -> bytes:
    tables = _Tables()
    frontend = frontend_tables.build(network.features)
    layout = {
        "frames": network.frames,
        "values": network.layers[-1].target.stop,
        "frontend": {name: tables.add(table) for name, table in frontend.items()},
        "layers": [_layout(layer, tables) for layer in network.layers],
        "sigmoid": tables.add(fixed_point.sigmoid(network.layers[-1].output)),
    }
    text = _aligned(json.dumps(header | layout, ensure_ascii=False).encode(), b" ")
    body = text + tables.data
    return struct.pack("<4sIII", MAGIC, VERSION, zlib.crc32(body), len(text)) + body


def _layout(layer: Layer, tables: _Tables) -> dict[str, Any]:
    weights = fixed_point.padded(layer)
    return {
        "depthwise": layer.depthwise,
        "size": weights.shape[1],
        "silence": layer.input.zero,
        "source": [layer.source.start, len(layer.source)],
        "target": [layer.target.start, len(layer.target)],
        "weights": tables.add((weights + 128).astype(np.uint8)),
        "ramps": tables.add(fixed_point.ramps(layer)),
    }


def _aligned(data: bytes, filler: bytes) -> bytes:
    """The chip faults on a word that does not start at a multiple of four."""
    return data + filler * (-len(data) % 4)
