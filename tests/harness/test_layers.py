"""A layer's own error against what it inherits, on traces that the tests write."""

import numpy as np
import pytest

from tidl_regress.graphs import floats, parse, weights
from tidl_regress.graphs.cpu import seeded_inputs
from tidl_regress.harness.layers import examine, faulty_layers
from tidl_regress.harness.noise import every_node, healthy_model
from tidl_regress.job import Job
from tidl_regress.options import Config, Options
from tidl_regress.targets import find_target

TARGET = find_target("11_02_04_00", "am68a")
STEPS = {"a": np.negative, "b": np.tanh, "c": np.sin, "y": np.exp}
MODEL = parse("g (float[1,4,8,8] x) => (y) { a = Neg(x) b = Tanh(a) c = Sin(b) y = Exp(c) }")
INPUTS = seeded_inputs(MODEL, count=1)


def at(bits, **options):
    return Config(TARGET, Options({"tensor_bits": bits, **options}))


def accused(computes=None, writes=None):
    """`computes` changes what a layer hands on, and `writes` only what its trace holds."""
    values, traced = INPUTS[0]["x"], {}
    for name, step in STEPS.items():
        values = (computes or {}).get(name, np.asarray)(step(values))
        if (written := (writes or {}).get(name, np.asarray)(values)) is not None:
            traced[name] = [[written]]
    return ["".join(layer.names) for layer in faulty_layers(examine(MODEL, INPUTS, traced, None, at(32)), 32)]


def stale(values):
    return np.where(np.arange(4)[:, None, None], np.float32("nan"), values)


def cropped(values):
    return values[..., 1:]


@pytest.mark.parametrize(
    ("computes", "writes", "layers"),
    [
        ({}, {}, []),
        ({"b": np.flip}, {}, ["b"]),
        ({"a": np.flip, "c": np.abs}, {}, ["a", "c"]),
        ({"a": np.flip}, {"a": lambda _: None}, ["ab"]),
        ({}, {"b": stale}, []),
        ({}, {"b": np.flip}, []),
        ({"b": np.abs}, {"b": stale}, ["bc"]),
        ({"b": np.abs}, {"b": lambda values: values * -100}, ["bc"]),
        ({"b": cropped}, {}, ["b"]),
        ({}, {"b": cropped}, []),
    ],
)
def test_it_accuses_every_layer_that_errs_and_none_that_inherits_or_has_a_false_trace(
    computes, writes, layers
):
    assert accused(computes, writes) == layers


@pytest.mark.parametrize(("low", "layers"), [(-0.76, []), (0, [["y"]])])
def test_calibration_may_cut_off_peaks_but_not_a_sign(low, layers):
    model = parse("g (float[1,4,8,8] x) => (y) { y = Neg(x) }")
    rounded = healthy_model(Job(model, INPUTS, Options({"tensor_bits": 16})), TARGET, every_node(model))
    (found,) = examine(model, INPUTS, {"y": [[(-INPUTS[0]["x"]).clip(low, 0.76)]]}, rounded, at(16))
    assert found.error > 0.01
    assert [layer.names for layer in faulty_layers([found], 16)] == layers


def test_calibration_may_cut_off_a_lone_outlier_by_any_amount():
    model, x = parse("g (float[1,4,8,8] x) => (y) { y = Neg(x) }"), INPUTS[0]["x"].copy()
    x[0, 0, 0, 0] = -5
    rounded = healthy_model(Job(model, [{"x": x}], Options()), TARGET, every_node(model))
    (found,) = examine(model, [{"x": x}], {"y": [[(-x).clip(max=1)]]}, rounded, at(8))
    assert (found.error > 0.1, faulty_layers([found], 8)) == (True, [])


def test_an_exact_sigmoid_is_not_accused_where_the_cpu_approximates():
    model, x = parse("g (float[1,4,8,8] x) => (y) { y = Sigmoid(x) }"), INPUTS[0]["x"] - 16
    (found,) = examine(model, [{"x": x}], {"y": [[1 / (1 + np.exp(-x))]]}, None, at(32))
    assert faulty_layers([found], 32) == []


@pytest.mark.parametrize(("gain", "layers"), [(1, []), (0.5, [["y"]])])
def test_a_format_that_is_coarser_than_predicted_is_no_fault(gain, layers):
    model = parse("g (float[1,4,8,8] x) => (y) { y = Add(x, w) }", w=weights(1, 4, 8, 8) / 100 + 30)
    job = Job(model, INPUTS, Options())
    rounded = healthy_model(job, TARGET, every_node(model))
    seen = np.round(gain * (INPUTS[0]["x"] + 30))
    found = examine(model, INPUTS, {"y": [[seen]]}, rounded, at(8))
    assert found[0].error > 0.2
    assert [layer.names for layer in faulty_layers(found, 8)] == layers


@pytest.mark.parametrize(("offset", "layers"), [(1.6, []), (1.5, [["a", "y"]]), (3.75, [["a", "y"]])])
def test_a_whole_factor_may_lose_less_than_half_of_a_bias(offset, layers):
    model = parse("g (float[1,4,8,8] x) => (y) { a = Add(x, b) y = Relu(a) }", b=floats(3))
    rounded = healthy_model(Job(model, INPUTS, Options()), TARGET, every_node(model))
    found = examine(model, INPUTS, {"y": [[INPUTS[0]["x"] + np.float32(offset)]]}, rounded, at(8))
    assert [layer.names for layer in faulty_layers(found, 8)] == layers


def last_is_accused(body, inherited, computes, config):
    """`y` reads `a`, which has come to it with an error."""
    model = parse(f"g (float[1,4,8,8] x) => (y) {{ a = Neg(x) y = {body} }}", b=floats(0.01))
    rounded = healthy_model(Job(model, INPUTS, config.options), TARGET, every_node(model))
    a = inherited(-INPUTS[0]["x"])
    return examine(model, INPUTS, {"a": [[a]], "y": [[computes(a)]]}, rounded, config)[-1].is_faulty(0.01)


@pytest.mark.parametrize(("bound", "is_accused"), [(1, False), (0.5, True)])
def test_a_layer_may_saturate_where_inherited_error_leaves_the_calibrated_range(bound, is_accused):
    found = last_is_accused("Neg(a)", lambda a: a + 0.8, lambda a: (-a).clip(-bound, 1), at(16))
    assert found == is_accused


@pytest.mark.parametrize(("level", "is_accused"), [(1, False), (0, True)])
def test_calibration_may_move_a_bias_against_an_inherited_shift(level, is_accused):
    found = last_is_accused("Add(a, b)", lambda a: a + 3, lambda a: a - 0.4, at(16, accuracy_level=level))
    assert found == is_accused
