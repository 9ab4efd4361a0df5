"""Finds the layers in a streaming model's graph.

Most of its operators only move values about, to keep each layer's history. We run those on labels
that say which value is meant and how many steps old it is. What then arrives at a layer shows what
it weighs, and the chip need not do any of the moving.
"""

import math
from dataclasses import dataclass

import numpy as np
import tflite
from numpy.typing import NDArray

from roomtone_models.chip_wake_word.frontend_tables import BANDS
from roomtone_models.chip_wake_word.graph import (
    Graph,
    Operator,
    Scale,
    Tensor,
    Unsupported,
    read_graphs,
)

Labels = NDArray[np.int64]  # a value's place, less `_STEP` for each step of its age

MAX_HISTORY_STEPS = 200
_STEP = 1 << 32
_UNKNOWN = -_STEP * _STEP // 4
_WEIGHING = {
    "CONV_2D": tflite.Conv2DOptions,
    "DEPTHWISE_CONV_2D": tflite.DepthwiseConv2DOptions,
    "FULLY_CONNECTED": tflite.FullyConnectedOptions,
}
_MOVING = {"RESHAPE", "CONCATENATION", "STRIDED_SLICE", "SPLIT_V"}
_VARIABLES = {"CALL_ONCE", "VAR_HANDLE", "READ_VARIABLE", "ASSIGN_VARIABLE"}
_ENDINGS = (["LOGISTIC"], ["LOGISTIC", "QUANTIZE"])


@dataclass(frozen=True)
class Layer:
    depthwise: bool
    source: range  # the places of the values that arrive each step
    target: range
    weights: NDArray[np.int64]  # a row for each channel, with the oldest value's weight first
    biases: NDArray[np.int64]
    weight_scales: NDArray[np.float64]
    input: Scale
    output: Scale


@dataclass(frozen=True)
class Network:
    frames: int  # of features, for each step
    features: Scale
    layers: list[Layer]


def trace(data: bytes) -> Network:
    graph, *setups = read_graphs(data)
    body = _body(graph)
    _check_silent_start(setups)
    features = graph.inputs[0]
    if len(graph.inputs) != 1 or features.shape[::2] != (1, BANDS):
        raise Unsupported(f"its input has the shape {features.shape}, not (1, frames, {BANDS})")
    labels = _settled_labels(features, body)
    layers = [_layer(each, labels) for each in body if each.name in _WEIGHING]
    answer = labels[graph.operators[len(body)].inputs[0]].ravel().tolist()
    if not layers or answer != [layers[-1].target[-1]]:
        raise Unsupported("its last layer does not give a single probability")
    return Network(features.shape[1], _scale(features), layers)


def _body(graph: Graph) -> list[Operator]:
    """Return the operators before the final sigmoid."""
    names = [operator.name for operator in graph.operators]
    end = names.index("LOGISTIC") if "LOGISTIC" in names else len(names)
    if unknown := set(names[:end]) - {*_WEIGHING, *_MOVING, *_VARIABLES}:
        raise Unsupported(f"it uses {', '.join(sorted(unknown))}, which the firmware lacks")
    if names[end:] not in _ENDINGS:
        raise Unsupported("it does not end with its only LOGISTIC")
    return graph.operators[:end]


def _check_silent_start(setups: list[Graph]) -> None:
    for operator in (each for setup in setups for each in setup.operators):
        if operator.name == "ASSIGN_VARIABLE":
            start = operator.inputs[1]
            if np.any(start.constant + 128 != _scale(start).zero):
                raise Unsupported("its history does not start at zero")


def _settled_labels(features: Tensor, body: list[Operator]) -> dict[Tensor, Labels]:
    """Run step after step, until every variable has filled."""
    labels: dict[Tensor, Labels] = {}
    place = 0
    for tensor in [features, *(each.outputs[0] for each in body if each.name in _WEIGHING)]:
        size = math.prod(tensor.shape)
        labels[tensor] = np.arange(place, place + size).reshape(tensor.shape)
        place += size
    variables: dict[Tensor, Labels] = {}
    for _ in range(MAX_HISTORY_STEPS):
        filled = True
        for operator in body:
            if operator.name == "READ_VARIABLE":
                unknown = np.full(operator.outputs[0].shape, _UNKNOWN)
                labels[operator.outputs[0]] = read = variables.get(operator.inputs[0], unknown)
                filled &= bool(read.min() > _UNKNOWN)
            elif operator.name == "ASSIGN_VARIABLE":
                variables[operator.inputs[0]] = _of(operator.inputs[1], labels) - _STEP
            elif operator.name in _MOVING:
                labels.update(zip(operator.outputs, _move(operator, labels), strict=True))
        if filled:
            return labels
    raise Unsupported(f"it remembers more than {MAX_HISTORY_STEPS} steps")


def _of(tensor: Tensor, labels: dict[Tensor, Labels]) -> Labels:
    if tensor not in labels:
        raise Unsupported("it mixes constants into its values")
    return labels[tensor]


def _move(operator: Operator, labels: dict[Tensor, Labels]) -> list[Labels]:
    values, shape = _of(operator.inputs[0], labels), operator.outputs[0].shape
    if operator.name == "CONCATENATION":
        if len({_scale(each) for each in operator.inputs + operator.outputs}) > 1:
            raise Unsupported("it has a CONCATENATION of values with different scales")
        axis = operator.options(tflite.ConcatenationOptions).Axis()
        return [np.concatenate([_of(each, labels) for each in operator.inputs], axis)]
    if operator.name == "SPLIT_V":
        axis = operator.inputs[2].constant.item()
        ends = np.cumsum([each.shape[axis] for each in operator.outputs])
        return np.split(values, ends[:-1], axis)
    if operator.name == "STRIDED_SLICE":
        values = values[_slices(operator)]
    if values.size != math.prod(shape):
        raise Unsupported(f"it has a {operator.name} from the shape {values.shape} to {shape}")
    return [values.reshape(shape)]


def _slices(operator: Operator) -> tuple[slice, ...]:
    options = operator.options(tflite.StridedSliceOptions)
    if options.EllipsisMask() or options.NewAxisMask() or options.ShrinkAxisMask():
        raise Unsupported("it has a STRIDED_SLICE that adds or drops a dimension")
    bounds = zip(*(each.constant for each in operator.inputs[1:]), strict=True)
    return tuple(
        slice(
            None if options.BeginMask() >> axis & 1 else begin,
            None if options.EndMask() >> axis & 1 else end,
            stride,
        )
        for axis, (begin, end, stride) in enumerate(bounds)
    )


def _layer(operator: Operator, labels: dict[Tensor, Labels]) -> Layer:
    (values, kernel, *bias), output = operator.inputs, operator.outputs[0]
    depthwise = operator.name == "DEPTHWISE_CONV_2D"
    seen, target = _of(values, labels).ravel(), labels[output].ravel()
    channels = output.shape[-1]
    weights = kernel.constant
    weights = weights.reshape(-1, channels).T if depthwise else weights.reshape(channels, -1)
    newest = seen[seen >= 0]
    if len(target) != channels or len(seen) != (weights.size if depthwise else weights.shape[1]):
        raise Unsupported(
            f"it has a {operator.name} from the shape {values.shape} to {output.shape}, "
            "and each layer must weigh all its input once a step"
        )
    if not _is_sliding(seen, len(newest)) or (depthwise and len(newest) != channels):
        raise Unsupported(f"it has a {operator.name} whose input is not a run of recent steps")
    _check_activation(operator)
    return Layer(
        depthwise,
        range(newest[0], newest[-1] + 1),
        range(target[0], target[-1] + 1),
        weights,
        bias[0].constant if bias else np.zeros(channels, np.int64),
        np.broadcast_to(kernel.scales, channels),
        _scale(values),
        _scale(output),
    )


def _is_sliding(seen: Labels, width: int) -> bool:
    """Is it the end of a stream to which each step adds the same `width` neighbouring values?"""
    if not width:
        return False
    age, back = np.divmod(np.arange(len(seen))[::-1], width)
    return np.array_equal(seen, seen[-1] - back - age * _STEP)


def _check_activation(operator: Operator) -> None:
    """The chip only clamps to a byte, which is a ReLU when zero is the lowest value."""
    activation = operator.options(_WEIGHING[operator.name]).FusedActivationFunction()
    kinds = tflite.ActivationFunctionType
    is_clamp = activation == kinds.RELU and _scale(operator.outputs[0]).zero == 0
    if activation != kinds.NONE and not is_clamp:
        raise Unsupported(f"it has a {operator.name} whose activation is not a plain ReLU")


def _scale(tensor: Tensor) -> Scale:
    if not tensor.is_int8 or len(tensor.scales) != 1:
        raise Unsupported("it is not quantized to int8 throughout")
    return Scale(float(tensor.scales[0]), int(tensor.zero_points[0]) + 128)
