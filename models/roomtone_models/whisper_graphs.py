"""Writes Whisper as four ONNX graphs, from the weights in a CTranslate2 model.

    encoder   log-mel features > the encoded audio
    listener  the encoded audio > each decoder layer's keys and values
    decoder   some tokens, what each may look back at, and the audio > their states
    writer    states > the log-probability of each next token

So the caller can keep any part that does not change. It runs as a program, once for each model.
"""

import shutil
import sys
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from roomtone_models.ctranslate2_file import ModelFile
from roomtone_models.whisper_network import HEAD_WIDTH, ZERO, Embeddings, save_silence

_CONTRIB = "com.microsoft"
_CONTRIB_OPS = ("Gelu", "MatMulIntegerToFloat")
_EMBEDDINGS = "decoder/embeddings/weight"


class _Graph:
    """Each method adds nodes, and returns the name of their result."""

    def __init__(self, file: ModelFile) -> None:
        self._file, self._numbers = file, count()
        self._graph = helper.make_graph([], "whisper", [], [])
        self.width = file.tensors[_EMBEDDINGS].shape[1]

    def layers(self, stack: str) -> list[str]:
        has_an_ffn = (name for name in self._file.tensors if name.endswith("/ffn/linear_0/weight"))
        many = sum(name.startswith(stack) for name in has_an_ffn)
        return [f"{stack}/layer_{number}" for number in range(many)]

    def input(self, name: str, kind: int = TensorProto.FLOAT, shape: Any = None) -> str:
        self._graph.input.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """An input that is not a name is a constant."""
        names = [one if isinstance(one, str) else self._constant(one) for one in inputs]
        result, domain = f"v{next(self._numbers)}", _CONTRIB if kind in _CONTRIB_OPS else ""
        node = helper.make_node(kind, names, [result], domain=domain, **attributes)
        self._graph.node.append(node)
        return result

    def product(self, x: str, name: str) -> str:
        """Each row of `x` has its own scale, so that no token changes another's result.

        Both sides are unsigned, as signed products overflow on processors without VNNI.
        """
        weights, scales = _quantised(self._file.floats(name))
        largest = self.op("ReduceMax", self.op("Abs", x), axes=[-1])
        step = self.op("Div", self.op("Max", largest, np.float32(1e-9)), np.float32(ZERO - 1))
        one, zero = np.float32(1), np.uint8(ZERO)
        rows = self.op("QuantizeLinear", self.op("Div", x, step), one, zero)
        y = self.op("MatMulIntegerToFloat", rows, weights.T, one, scales, zero, zero)
        return self.op("Mul", y, step)

    def linear(self, x: str, block: str, number: int) -> str:
        name = f"{block}/linear_{number}"
        return self.op("Add", self.product(x, f"{name}/weight"), self.tensor(f"{name}/bias"))

    def norm(self, x: str, block: str) -> str:
        gamma, beta = (self.tensor(f"{block}/layer_norm/{one}") for one in ("gamma", "beta"))
        return self.op("LayerNormalization", x, gamma, beta)

    def by_head(self, x: str, part: int = 0, order: tuple[int, ...] = (1, 0, 2)) -> str:
        """One of the projections that lie side by side in `x`, as (head, position, width)."""
        x = self.op("Slice", x, [part * self.width], [(part + 1) * self.width], [1])
        return self.op("Transpose", self.op("Reshape", x, [0, -1, HEAD_WIDTH]), perm=order)

    def keys_and_values(self, x: str, first: int) -> tuple[str, str]:
        """The keys are (head, width, position), ready to be multiplied."""
        return self.by_head(x, first, (1, 2, 0)), self.by_head(x, first + 1)

    def attend(self, queries: str, keys: str, values: str, bias: str | None = None) -> str:
        queries = self.op("Mul", self.by_head(queries), np.float32(HEAD_WIDTH**-0.5))
        scores = self.op("MatMul", queries, keys)
        shares = self.op("Softmax", self.op("Add", scores, bias) if bias else scores)
        heads = self.op("Transpose", self.op("MatMul", shares, values), perm=(1, 0, 2))
        return self.op("Reshape", heads, [0, -1])

    def feed_forward(self, x: str, layer: str) -> str:
        block = f"{layer}/ffn"
        wide = self.op("Gelu", self.linear(self.norm(x, block), block, 0))
        return self.op("Add", x, self.linear(wide, block, 1))

    def tensor(self, name: str) -> NDArray[np.float32]:
        return self._file.floats(name)

    def save(self, path: Path, *outputs: str) -> None:
        for name in outputs:
            self._graph.output.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, None))
        sets = [helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)]
        model = helper.make_model(self._graph, opset_imports=sets, ir_version=9)
        # Weights in a file of their own are read without a second copy in memory.
        weights = path.with_suffix(".weights")
        onnx.save(model, path, save_as_external_data=True, location=weights.name)
        shutil.copymode(path, weights)  # onnx lets only its owner read it

    def _constant(self, value: Any) -> str:
        name = f"c{next(self._numbers)}"
        self._graph.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def _encoder(graph: _Graph) -> list[str]:
    x = graph.input("features", shape=[1, graph.tensor("encoder/conv1/weight").shape[1], "frames"])
    for name, stride in (("conv1", 1), ("conv2", 2)):
        weights, bias = (graph.tensor(f"encoder/{name}/{one}") for one in ("weight", "bias"))
        x = graph.op("Gelu", graph.op("Conv", x, weights, bias, pads=[1, 1], strides=[stride]))
    x = graph.op("Transpose", graph.op("Squeeze", x, [0]))
    places = graph.tensor("encoder/position_encodings/encodings")
    x = graph.op("Add", x, graph.op("Slice", places, [0], graph.op("Shape", x, end=1)))
    for layer in graph.layers("encoder"):
        own = f"{layer}/self_attention"
        projected = graph.linear(graph.norm(x, own), own, 0)
        attended = graph.attend(projected, *graph.keys_and_values(projected, 1))
        x = graph.feed_forward(graph.op("Add", x, graph.linear(attended, own, 1)), layer)
    return [graph.norm(x, "encoder")]


def _listener(graph: _Graph) -> list[str]:
    x = graph.input("encoded")
    projected = (graph.linear(x, f"{layer}/attention", 1) for layer in graph.layers("decoder"))
    return [part for one in projected for part in graph.keys_and_values(one, 0)]


def _decoder(graph: _Graph) -> list[str]:
    places = graph.tensor("decoder/position_encodings/encodings")
    x, positions = graph.input("embedded"), graph.input("positions", TensorProto.INT64)
    x = graph.op("Add", x, graph.op("Gather", places, positions))
    mask, weights, present = graph.input("mask"), graph.input("audio_bias"), []
    for number, layer in enumerate(graph.layers("decoder")):
        own, cross = f"{layer}/self_attention", f"{layer}/attention"
        projected = graph.linear(graph.norm(x, own), own, 0)
        keys, values = graph.keys_and_values(projected, 1)
        keys = graph.op("Concat", graph.input(f"past{2 * number}"), keys, axis=2)
        values = graph.op("Concat", graph.input(f"past{2 * number + 1}"), values, axis=1)
        present += [keys, values]
        x = graph.op("Add", x, graph.linear(graph.attend(projected, keys, values, mask), own, 1))
        keys, values = graph.input(f"audio{2 * number}"), graph.input(f"audio{2 * number + 1}")
        attended = graph.attend(graph.linear(graph.norm(x, cross), cross, 0), keys, values, weights)
        x = graph.feed_forward(graph.op("Add", x, graph.linear(attended, cross, 2)), layer)
    return [graph.norm(x, "decoder"), *present]


def _writer(graph: _Graph) -> list[str]:
    return [graph.op("LogSoftmax", graph.product(graph.input("states"), _EMBEDDINGS))]


def _quantised(matrix: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    scales = np.maximum(abs(matrix).max(axis=1), 1e-9) / (ZERO - 1)
    return (np.rint(matrix / scales[:, None]) + ZERO).astype(np.uint8), scales


def _write(model: Path, folder: Path) -> None:
    file = ModelFile(model / "model.bin")
    for build in (_encoder, _listener, _decoder, _writer):
        graph = _Graph(file)
        graph.save(folder / f"{build.__name__[1:]}.onnx", *build(graph))
    Embeddings.save(folder, *_quantised(file.floats(_EMBEDDINGS)))
    save_silence(folder)


if __name__ == "__main__":
    _write(*map(Path, sys.argv[1:]))
