from pathlib import Path

import numpy as np
import pytest

from tests.embedded.support import config, noise, toy
from tidl_regress.backends.embedded import EmbeddedBackend, fixed_point_outputs
from tidl_regress.compare import LIMITS
from tidl_regress.graphs import floats, ints, parse, weights
from tidl_regress.graphs.cpu import seeded_inputs
from tidl_regress.job import Job

STYLE = "advanced_options:quantization_scale_type"
CONSTANTS = {"w": weights(8, 8, 3, 3), "v": weights(8, 8, 1, 1)}
TWO_LAYERS = toy("a = Conv(x, w) b = Relu(a) y = Conv(b, v)", **CONSTANTS)


def values(model, arm=(), **kwargs):
    offloaded = [node.name for node in model.graph.node if node.name not in arm]
    frames = fixed_point_outputs(model, seeded_inputs(model), config(**kwargs), offloaded)
    return np.unique([frame["y"] for frame in frames])


# Style 4 has no spare bit, so at 16 bits only level 2 keeps saturation from being most of the error.
@pytest.mark.parametrize(("style", "level"), [(0, 1), (1, 1), (4, 2)])
def test_a_healthy_toy_is_noisy_but_far_below_the_limit(style, level):
    options = {STYLE: style, "accuracy_level": level}
    coarse, fine = (noise(TWO_LAYERS, bits=bits, options=options) for bits in (8, 16))
    assert 0 < fine < coarse < LIMITS[8] / 10
    assert fine < LIMITS[16] / 10


def test_float_is_exact_at_32_bits_and_on_arm():
    assert noise(TWO_LAYERS, bits=32) == noise(TWO_LAYERS, offloaded=[]) == 0


def test_a_reader_on_arm_gets_the_input_and_the_weights_unrounded():
    model = toy("a = Conv(x, w) y = Conv(x, w)", outputs="y", **CONSTANTS)
    assert noise(model, offloaded=["a"]) == 0 < noise(model, offloaded=["y"])


def test_outputs_lie_on_the_grid_of_their_style():
    assert 128 <= len(values(TWO_LAYERS)) <= 256
    for style, is_power_of_two in (0, False), (1, True):
        step = np.diff(values(TWO_LAYERS, options={STYLE: style})).min()
        assert np.log2(step).is_integer() == is_power_of_two


def test_a_relu_is_fused_so_its_output_uses_the_sign_bit():
    assert len(values(toy("a = Conv(x, w) y = Relu(a)", **CONSTANTS), options={STYLE: 4})) > 200


def test_per_channel_weights_rescue_the_other_channels_except_on_tda4vm():
    # One huge filter, which the Relu silences, sets a shared scale that is too coarse for the rest.
    w, bias = CONSTANTS["w"].copy(), floats(-1e4, *[0] * 7)
    w[0] *= 100
    model = toy("a = Conv(x, w, bias) y = Relu(a)", w=w, bias=bias)
    assert noise(model, options={STYLE: 4}) < LIMITS[8] / 10
    assert noise(model, options={STYLE: 4}, soc="am68pa") == noise(model, options={STYLE: 0}) > LIMITS[8]
    assert noise(model, options={"advanced_options:params_16bit_names_list": "y"}) < LIMITS[8] / 10


def test_a_batch_norm_is_folded_into_the_weights_before_they_are_rounded():
    gain = floats(100, *[1] * 7)
    body = "a = Conv(x, w) y = BatchNormalization(a, undo, zero, zero, one)"
    constants = {"undo": 1 / gain, "zero": gain * 0, "one": gain / gain}
    assert noise(toy(body, w=CONSTANTS["w"] * gain.reshape(8, 1, 1, 1), **constants)) < LIMITS[8] / 10


def test_a_scale_after_a_conv_is_folded_into_its_weights():
    w, clip = CONSTANTS["w"], "y = Clip(b, low, high)"
    bounds = {"low": np.float32(0), "high": np.float32(1)}
    apart = toy(f"a = Conv(x, w) b = Mul(a, four) {clip}", w=w, four=floats(4), **bounds)
    assert noise(apart) == pytest.approx(noise(toy(f"b = Conv(x, w) {clip}", w=4 * w, **bounds)), rel=0.01)


def test_asymmetric_tensors_spend_no_codes_on_an_empty_side_unless_they_leave_the_subgraph():
    constants = {"bias": floats(*[1.5] * 8), "less": floats(*[-1.5] * 8), **CONSTANTS}
    constants["one"] = np.eye(8, dtype="f4")[..., None, None]
    body = "a = Conv(x, v, bias) y = Conv(a, one, less)"
    inner = toy(body, **constants)
    assert len(values(inner, options={STYLE: 4})) > 220 > 180 > len(values(inner, options={STYLE: 0}))
    assert len(values(toy("y = Conv(x, v, bias)", **constants), options={STYLE: 4})) < 180
    also_on_arm = toy(f"{body} z = Softsign(a)", outputs="y, z", **constants)
    assert len(values(also_on_arm, arm=["z"], options={STYLE: 4})) < 180


def test_a_listed_layer_has_16_bit_outputs():
    assert len(values(TWO_LAYERS, options={"advanced_options:output_feature_16bit_names_list": "y"})) > 2000


def test_an_outlier_saturates_unless_the_level_takes_extremes():
    model = toy("y = Relu(x)")
    inputs = seeded_inputs(model)
    inputs[0]["x"][0, 0, 0, 0] = 8
    assert (
        noise(model, inputs=inputs, options={"accuracy_level": 2}) < LIMITS[8] < noise(model, inputs=inputs)
    )


def test_shapes_indices_and_settings_are_not_rounded():
    model = parse(
        """toy (float[1,2,9,9] x, int64[3] picks, float[4] scales) => (y, z) {
            shape = Shape(x) sizes = Cast<to=1>(shape) more = Mul(sizes, large) z = Div(more, large)
            picked = Gather<axis=2>(x, picks) y = Resize(picked, roi, scales)
        }""",
        large=floats(1001),
        roi=floats(),
    )
    inputs = seeded_inputs(model, lambda rng: {"picks": ints(0, 8, 3), "scales": floats(1, 1, 3.01, 100.2)})
    assert 0 < noise(model, inputs=inputs) < LIMITS[8] / 10


@pytest.mark.parametrize("body", ["y = Log(x)", "y = Sub(x, x)", "a = Flatten(x) y = Hardmax(a)"])
def test_odd_ranges_do_not_break_the_run(body):
    assert values(toy(body, opset=9)).size


def test_a_backend_that_has_run_a_job_elsewhere_gives_each_soc_its_own_outputs():
    backend, inputs, distinct = EmbeddedBackend(), seeded_inputs(TWO_LAYERS), set()
    for soc in config().release.served:
        chosen = config(soc=soc, options={STYLE: 4})
        run = backend.run(Job(TWO_LAYERS, inputs, chosen.options), chosen.target, Path())
        alone = fixed_point_outputs(TWO_LAYERS, inputs, chosen, run.placement.offloaded)
        assert np.array_equal(run.outputs[0]["y"], alone[0]["y"])
        distinct.add(alone[0]["y"].tobytes())
    assert len(distinct) == 2


def step(model, **kwargs):
    return np.diff(values(model, **kwargs)).min()


def test_a_softmax_has_a_scale_of_its_own_except_at_the_end_of_a_classifier():
    rows, classes = toy("y = Softmax<axis=3>(x)"), toy("y = Softmax<axis=1>(x)", shape=(1, 1000))
    assert 1 / step(rows) == pytest.approx(256)
    assert 1 / step(rows, bits=16) == pytest.approx(254 * 16, rel=1e-3)
    assert step(classes) < 1e-6


def test_a_clip_is_stored_by_its_bounds_and_not_by_its_values():
    assert 1 / step(toy("y = Clip(x, low, high)", low=floats(0), high=floats(6))) == pytest.approx(256 / 6)


def test_at_16_bits_a_sigmoid_is_coarse_unless_it_is_part_of_a_silu():
    sigmoid, silu = toy("y = Sigmoid(x)"), toy("a = Sigmoid(x) y = Mul(x, a)")
    assert noise(silu, bits=16) < 1e-7 < 1e-5 < noise(sigmoid, bits=16)


def test_the_gain_error_of_pooling_a_large_plane_is_a_defect_and_is_not_excused():
    assert noise(toy("y = GlobalAveragePool(x)", shape=(1, 32, 30, 30)), bits=16) < LIMITS[16] / 10


def test_an_operand_of_zeros_does_not_coarsen_the_other():
    assert noise(toy("none = Sub(x, x) y = Add(none, x)")) < LIMITS[8] / 10


def test_iterations_shrink_an_asymmetric_range_that_saturates():
    model = toy("y = Conv(x, v)", **CONSTANTS)
    inputs = [
        {"x": frame["x"] * np.float32(gain)}
        for frame, gain in zip(seeded_inputs(model), (0.3, 1, 0.4, 0.5), strict=True)
    ]
    once, thrice = (
        noise(model, inputs=inputs, options={STYLE: 4, "advanced_options:calibration_iterations": count})
        for count in (1, 3)
    )
    assert once < thrice


def test_bias_calibration_takes_back_what_rounded_weights_add_up_to():
    body = " ".join(f"a{at} = Conv(t{at}, w, bias) t{at + 1} = Relu(a{at})" for at in range(8))
    w = np.full((8, 8, 1, 1), 0.0045, np.float32) + np.eye(8, dtype=np.float32)[..., None, None] * 0.97
    model = toy(f"t0 = Abs(x) {body} y = Identity(t8)", w=w, bias=floats(*[0.01] * 8))
    calibrated, plain = (noise(model, options={"accuracy_level": level}) for level in (1, 0))
    assert calibrated < plain / 2
