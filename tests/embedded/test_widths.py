"""What the 16-bit lists do besides what they say. Each was seen in the traces of a source build."""

import numpy as np
import pytest

from tests.embedded.support import config, noise, toy
from tidl_regress.backends.embedded import fixed_point_outputs
from tidl_regress.backends.embedded.storage import fusions
from tidl_regress.backends.embedded.widths import WIDE_WEIGHTS, Widths
from tidl_regress.graphs import floats, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.view import view
from tidl_regress.offload.layer import Setup

W = weights(8, 8, 1, 1)
BLOCK = toy("a = Conv(x, w) b = Conv(a, w) s = Add(b, a) y = Conv(s, w)", w=W)


@pytest.mark.parametrize(
    ("outputs", "params", "tensors", "layers"),
    [("", "b", "", "b"), ("a", "", "ab", "abs"), ("b", "", "ab", "abs"), ("bs", "", "bs", "bsy")],
)
def test_a_list_reaches_readers_and_the_other_operand_of_a_sum(outputs, params, tensors, layers):
    setup = Setup.of(config())
    found = fusions(view(BLOCK).graph, setup, set("absy"))
    widths = Widths(found, setup, list(outputs), list(params))
    assert "".join(x.outputs[0].name for x in found if widths.of_tensor(x.outputs[0]) == 16) == tensors
    assert "".join(x.outputs[0].name for x in found if widths.of_arithmetic(x) == 16) == layers


@pytest.mark.parametrize(("style", "shift"), [(0, -0.5), (4, 0)])
def test_a_symmetric_layer_with_wide_weights_and_a_narrow_output_rounds_down(style, shift):
    model = toy("y = Conv(x, w)", w=W)
    inputs, options = (
        seeded_inputs(model),
        {WIDE_WEIGHTS: "y", "advanced_options:quantization_scale_type": style},
    )
    seen = fixed_point_outputs(model, inputs, config(options=options), ["y"])[0]["y"]
    error = seen - run_on_cpu(model, inputs)[0]["y"]
    assert error.mean() / np.diff(np.unique(seen)).min() == pytest.approx(shift, abs=0.1)


def test_a_large_bias_leaves_less_room_for_the_weights():
    def error(bias):
        return noise(toy("a = Conv(x, w, b) y = Relu(a)", w=W, b=floats(bias, *[0] * 7)))

    assert error(-30) > 5 * error(-3)
