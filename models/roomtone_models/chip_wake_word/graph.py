"""A .tflite file as plain tensors and operators."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import tflite
from numpy.typing import NDArray

MAX_TENSOR_VALUES = 1_000_000  # far more than the chip has time for
_TYPES = {tflite.TensorType.INT8: "i1", tflite.TensorType.INT32: "<i4"}


class Unsupported(Exception):
    """Why the chip cannot run a model, as a clause about "it"."""


@dataclass(frozen=True)
class Scale:
    """A byte stands for `(byte - zero) * step`."""

    step: float
    zero: int


@dataclass(frozen=True, eq=False)
class Tensor:
    shape: tuple[int, ...]
    is_int8: bool
    scales: NDArray[np.float64]
    zero_points: NDArray[np.int64]
    data: NDArray[np.int64] | None

    @property
    def constant(self) -> NDArray[np.int64]:
        if self.data is None:
            raise Unsupported("it has weights or sizes that are not whole-number constants")
        return self.data


@dataclass(frozen=True, eq=False)
class Operator:
    name: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    table: Any

    def options(self, kind: Any) -> Any:
        options = kind()
        options.Init(self.table.Bytes, self.table.Pos)
        return options


@dataclass(frozen=True)
class Graph:
    inputs: list[Tensor]
    outputs: list[Tensor]
    operators: list[Operator]


def read_graphs(data: bytes) -> list[Graph]:
    """The first is the network. Any other sets its variables at the start."""
    model = tflite.Model.GetRootAs(data)
    return [_graph(model, model.Subgraphs(index)) for index in range(model.SubgraphsLength())]


def _graph(model: Any, graph: Any) -> Graph:
    tensors = [_tensor(model, graph.Tensors(index)) for index in range(graph.TensorsLength())]

    def ends(part: Any) -> tuple[list[Tensor], list[Tensor]]:
        inputs = [part.Inputs(index) for index in range(part.InputsLength())]
        outputs = [part.Outputs(index) for index in range(part.OutputsLength())]
        return [tensors[i] for i in inputs if i >= 0], [tensors[i] for i in outputs]

    operators = []
    for operator in map(graph.Operators, range(graph.OperatorsLength())):
        code = model.OperatorCodes(operator.OpcodeIndex()).BuiltinCode()
        name = tflite.BUILTIN_OPCODE2NAME.get(code, f"number {code}")
        operators.append(Operator(name, *ends(operator), operator.BuiltinOptions()))
    return Graph(*ends(graph), operators)


def _tensor(model: Any, tensor: Any) -> Tensor:
    shape = tuple(tensor.Shape(index) for index in range(tensor.ShapeLength()))
    if abs(math.prod(shape)) > MAX_TENSOR_VALUES:
        raise Unsupported(f"it has a tensor of over {MAX_TENSOR_VALUES} values")
    buffer, quantization = model.Buffers(tensor.Buffer()), tensor.Quantization()
    data, scales, zero_points = None, np.zeros(0), np.zeros(0, np.int64)
    if buffer.DataLength() and tensor.Type() in _TYPES:
        data = buffer.DataAsNumpy().view(_TYPES[tensor.Type()]).reshape(shape).astype(np.int64)
    if quantization and quantization.ScaleLength():
        scales = quantization.ScaleAsNumpy().astype(np.float64)
        zero_points = quantization.ZeroPointAsNumpy()
    return Tensor(shape, tensor.Type() == tflite.TensorType.INT8, scales, zero_points, data)
