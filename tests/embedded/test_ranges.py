"""Where calibration clips more than a tensor's own extremes suggest. Each model does so on a source build."""

import numpy as np
import pytest

from tests.embedded.support import noise, toy
from tidl_regress.compare import LIMITS
from tidl_regress.graphs import ints, parse, weights
from tidl_regress.graphs.cpu import seeded_inputs

TYPE_4 = {"advanced_options:quantization_scale_type": 4}
INDICES = {"zero": ints(0), "one": ints(1)}
SLICES = [
    "y = Gather<axis=1>(x, zero)",
    "a, b = Split<axis=1>(x) y = Add(a, b)",
    "a = Transpose<perm=[0,1,3,2]>(x) y = Slice(a, zero, one, one)",
]


def with_one_loud_frame(model, gain):
    inputs = seeded_inputs(model)
    inputs[1]["x"] = inputs[1]["x"] * np.float32(gain)
    return inputs


def sliced(body):
    model = toy(body, **INDICES)
    return model, with_one_loud_frame(model, 2), TYPE_4


def product(layer):
    model = toy(f"y = {layer}", shape=(8, 16), w=weights(16, 16))
    return model, with_one_loud_frame(model, 1.5), TYPE_4


def second_operand(op):
    """The peak of x leaves room in y, so that only z can saturate."""
    model = parse(f"toy (float[1,1,8,8] x, float[1,1,8,8] z) => (y) {{ y = {op}(x, z) }}")
    inputs = [{"x": frame["x"], "z": 1 + np.abs(frame["z"])} for frame in seeded_inputs(model)]
    inputs[1]["z"] *= np.float32(3 if op == "Sub" else 1 / 3)
    for frame in inputs:
        frame["x"][0, 0, 0, 0], frame["z"][0, 0, 0, 0] = 8, 1
    return model, inputs, TYPE_4


def one_value_of_either_sign():
    inputs = [{"x": np.full((1, 1, 4, 4), level, np.float32)} for level in (0.5, -0.45, -0.3, 0.4)]
    return toy("y = GlobalAveragePool(x)", shape=(1, 1, 4, 4)), inputs, {}


CLIPPED = [
    *map(sliced, SLICES),
    *map(product, ["Gemm<transB=1>(x, w)", "MatMul(x, w)"]),
    *map(second_operand, ["Sub", "Div"]),
    one_value_of_either_sign(),
]


@pytest.mark.parametrize(("model", "inputs", "options"), CLIPPED)
def test_calibration_clips_it_unless_it_keeps_the_extremes(model, inputs, options):
    mean, extremes = (
        noise(model, inputs=inputs, bits=16, options={**options, "accuracy_level": level}) for level in (1, 2)
    )
    assert mean > LIMITS[16] > 1000 * extremes


@pytest.mark.parametrize("body", SLICES[::2])
@pytest.mark.parametrize("on_arm", [False, True])
def test_a_tensor_that_is_also_read_whole_keeps_its_own_range(body, on_arm):
    model, inputs, options = sliced(f"{body} whole = Neg(x)")
    offloaded = [node.name for node in model.graph.node][: -1 if on_arm else None]
    assert noise(model, offloaded, inputs, bits=16, options=options) < LIMITS[16] / 1000


@pytest.mark.parametrize("body", SLICES)
def test_slices_do_not_narrow_an_input_with_scale_type_0(body):
    model, inputs, _ = sliced(body)
    assert noise(model, inputs=inputs, bits=16) < LIMITS[16] / 1000
