import numpy as np

from tidl_regress.graphs import attribute, input_shape, parse, variable_inputs
from tidl_regress.graphs.affine import affine_layer
from tidl_regress.graphs.precision import (
    KEEPS_SCALE,
    gain_and_offset,
    is_asymmetric,
    reads_positive_input,
    reads_unsigned,
    upstream,
)
from tidl_regress.offload import on_arm
from tidl_regress.rewrites.fixed_point import add_bias_apart

TWIN = {"offset": -0.5}
PARAMETERS = {"offset": [-0.5, 0.1, 0.5], "gain": [1.3, 1.9]}


def toy(offset=0.5, gain=1.3):
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            scaled = Mul(x, gain)
            active = Relu(scaled)
            [shifted] y = Add(active, offset)
        }""",
        gain=np.array([gain], "float32"),
        offset=np.array([offset], "float32"),
    )


def trigger(node, config):
    if config.bits != 16 or not (layer := affine_layer(node, on_arm(config))):
        return False
    gain, offset = gain_and_offset(node) or (0, 0)
    if not np.any((gain * offset > 0) & (abs(gain + offset) > np.abs(gain).max())):
        return False
    first = layer[0]
    index = next((at for at, value in enumerate(first.inputs) if value in variable_inputs(first)), 0)
    if reads_positive_input(first, index, config, on_arm(config)):
        return True
    maker = next((each for each in upstream(first, index) if each.op_type not in KEEPS_SCALE), None)
    if maker is None or is_short_softmax(maker, config):
        return False
    return reads_unsigned(first, index) or (is_asymmetric(config) and maker.op_type in {"Abs", "Exp"})


def is_short_softmax(node, config):
    """Its scale is 254 times its length, so its output fills less than half of its type."""
    if node.op_type != "Softmax" or is_asymmetric(config) or not (shape := input_shape(node)):
        return False
    is_updated = config.options.listed("advanced_options:softmax16BitScaleUpdate") == ["1"]
    return shape[attribute(node, "axis", -1) % len(shape)] <= 128 and not is_updated


rewrite = add_bias_apart
