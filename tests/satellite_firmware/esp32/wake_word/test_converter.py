import json
from array import array
from dataclasses import replace
from pathlib import Path

import numpy as np
import pymicro_wakeword
import pytest
import tflite
from hypothesis import given
from hypothesis import strategies as st

from roomtone_models import chip_wake_word
from roomtone_models.chip_wake_word import convert, fixed_point
from roomtone_models.chip_wake_word.graph import Scale, Unsupported
from roomtone_models.chip_wake_word.network import Layer
from roomtone_models.errors import ModelError

BUILT_IN = Path(pymicro_wakeword.__file__).parent / "models"


def custom(folder, edit=lambda model: None, **settings):
    """Copy "alexa", after `edit` has changed its flatbuffer in place."""
    weights = bytearray((BUILT_IN / "alexa.tflite").read_bytes())
    edit(tflite.Model.GetRootAs(weights))
    (folder / "mine.tflite").write_bytes(weights)
    manifest = json.loads((BUILT_IN / "alexa.json").read_bytes())
    manifest |= {"model": "mine.tflite", "wake_word": "Hé Maison"}
    manifest["micro"] |= settings
    (folder / "mine.json").write_text(json.dumps(manifest, ensure_ascii=False), "utf-8")
    return folder / "mine.json"


def operator(model, code):
    graph = model.Subgraphs(0)
    operators = map(graph.Operators, range(graph.OperatorsLength()))
    return next(o for o in operators if model.OperatorCodes(o.OpcodeIndex()).BuiltinCode() == code)


def with_tanh(model):
    code = model.OperatorCodes(operator(model, tflite.BuiltinOperator.LOGISTIC).OpcodeIndex())._tab
    for field in (4, 10):  # the old code and the new
        if offset := code.Offset(field):
            code.Bytes[code.Pos + offset] = tflite.BuiltinOperator.TANH


def with_two_outputs_a_step(model):
    output = operator(model, tflite.BuiltinOperator.CONV_2D).Outputs(0)
    model.Subgraphs(0).Tensors(output).ShapeAsNumpy()[1] = 2


def with_a_loud_start(model):
    setup = model.Subgraphs(1)
    model.Buffers(setup.Tensors(1).Buffer()).DataAsNumpy()[0] = 0


def test_a_custom_model_converts_by_either_of_its_files(probe, tmp_path):
    manifest = custom(tmp_path, probability_cutoff=0.5)
    (path := tmp_path / "converted").write_bytes(convert(manifest))
    assert convert(manifest.with_suffix(".tflite")) == path.read_bytes()
    wake_word = probe.WakeWord(str(path))
    assert (wake_word.phrase, wake_word.threshold) == ("hé maison", 0.5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"edit": with_tanh}, "uses .*TANH"),
        ({"edit": with_two_outputs_a_step}, "shape"),
        ({"edit": with_a_loud_start}, "does not start at zero"),
        ({"feature_step_size": 20}, "feature_step_size is 20"),
        ({"sliding_window_size": 0}, "sliding_window_size"),
    ],
)
def test_a_model_that_the_chip_cannot_run_says_why(change, reason, tmp_path):
    with pytest.raises(ModelError, match=reason):
        convert(custom(tmp_path, **change))


def test_a_missing_or_damaged_model_names_the_cure(tmp_path):
    with pytest.raises(ModelError, match="one of alexa"):
        convert("hey jervis")
    weights = custom(tmp_path).with_suffix(".tflite")
    weights.write_bytes(weights.read_bytes()[:9000])
    with pytest.raises(ModelError, match="Download"):
        convert(weights)


def test_a_model_too_heavy_for_the_chip_is_refused(monkeypatch):
    monkeypatch.setattr(chip_wake_word, "MAX_WORK_PER_S", 2_000_000)
    assert convert("alexa")
    with pytest.raises(ModelError, match=r"too heavy, at 1\d\d%"):
        convert("okay_nabu")


def layer_of(weights, bias=0, slope=0.01, zero=0):
    arrays = np.array([weights]), np.array([bias]), np.array([slope])
    return Layer(False, range(len(weights)), range(1), *arrays, Scale(1, zero), Scale(1, zero))


def on_the_chip(kernels, layer, values):
    weights = (fixed_point.padded(layer) + 128).astype(np.uint8).tobytes()
    history, sums, out = bytearray(len(weights)), array("I", [0]), bytearray(1)
    total = kernels.remember(history, bytes(values), len(history), len(values))
    kernels.dense(weights, history, len(history), total, sums, 1)
    kernels.rescale(sums, fixed_point.ramps(layer).tobytes(), out, 1)
    return out[0]


@given(
    st.lists(st.tuples(st.integers(-128, 127), st.integers(0, 255)), min_size=1, max_size=40),
    st.integers(-1000, 1000) | st.integers(-(2**31), 2**31 - 1),
    st.floats(-30, 7),
    st.integers(0, 255),
)
def test_any_layer_gives_the_nearest_byte_without_overflow(probe, pairs, bias, octave, zero):
    weights, values = zip(*pairs, strict=True)
    exact = (sum(weight * (value - zero) for weight, value in pairs) + bias) * 2**octave + zero
    ours = on_the_chip(probe.layer_kernels, layer_of(weights, bias, 2**octave, zero), values)
    assert ours == pytest.approx(min(max(exact, 0), 255), abs=0.51)


@pytest.mark.parametrize(("weight", "expected"), [(-128, 64), (127, 191)])
def test_the_widest_layer_allowed_does_not_overflow(weight, expected, probe):
    size = 16_448
    layer = replace(layer_of([weight] * size, slope=0.499 / 255 / size), output=Scale(1, 128))
    assert on_the_chip(probe.layer_kernels, layer, [255] * size) == expected
    with pytest.raises(Unsupported, match="overflow"):
        fixed_point.ramps(layer_of([weight] * (size + 1)))
