"""A streaming network: a list of layers, each of which remembers its own recent inputs."""

from array import array

from roomtone_satellite.esp32.wake_word import layer_kernels
from roomtone_satellite.esp32.wake_word.model_file import ModelFile

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Model:
    def __init__(self, file: ModelFile) -> None:
        # The newest features, and then the output of each layer in turn.
        self.values = memoryview(bytearray(file.header["values"]))
        self._layers = [Layer(each, file, self.values) for each in file.header["layers"]]
        self._sigmoid = file.table(file.header["sigmoid"])

    def infer(self) -> int:
        """Return the probability, in 256ths, that the wake word has just been said."""
        for layer in self._layers:
            layer.run()
        return self._sigmoid[self.values[-1]]

    def reset(self) -> None:
        for layer in self._layers:
            layer.reset()


class Layer:
    def __init__(self, layout: "dict[str, Any]", file: ModelFile, values: memoryview) -> None:
        self._depthwise: bool = layout["depthwise"]
        self._size: int = layout["size"]  # how many values each channel weighs
        self._silence: int = layout["silence"]
        self._weights, self._ramps = file.table(layout["weights"]), file.table(layout["ramps"])
        start, self._inputs = layout["source"]
        self._source = values[start : start + self._inputs]
        start, self._channels = layout["target"]
        self._target = values[start : start + self._channels]
        self._history = bytearray(self._size * (self._channels if self._depthwise else 1))
        self._sums = array("I", [0] * self._channels)

    def run(self) -> None:
        # With any more variables, MicroPython would put this call's frame on the heap.
        if self._depthwise:
            layer_kernels.depthwise(
                self._weights, self._history, self._size, self._source, self._sums, self._channels
            )
        else:
            total = layer_kernels.remember(self._history, self._source, self._size, self._inputs)
            layer_kernels.dense(
                self._weights, self._history, self._size, total, self._sums, self._channels
            )
        layer_kernels.rescale(self._sums, self._ramps, self._target, self._channels)

    def reset(self) -> None:
        layer_kernels.fill(self._history, len(self._history), self._silence)
