import math

import numpy as np

from tidl_regress.graphs import input_shape, output_shape, parse, producer, variable_inputs, weights
from tidl_regress.graphs.affine import affine_layer
from tidl_regress.graphs.fusions import is_in_gelu
from tidl_regress.graphs.ordinary import ordinary_values
from tidl_regress.graphs.precision import (
    AVERAGES,
    KEEPS_SCALE,
    gain_and_offset,
    is_symmetric,
    is_vector_gemm,
    reads_unsigned,
    sampled_constant,
    small_constant,
    upstream,
)
from tidl_regress.offload import on_arm, stays_on_arm
from tidl_regress.rewrites.fixed_point import add_bias_apart

TWIN = {"bias": 0.1}
PARAMETERS = {"bias": [0.1, 0.3, 0.5, 1.0, 2.0]}

NOTICED = 1.05
"""An offset of 1 fits. Up to this one, the error stays under half the limit of 16 bits."""
SLIGHT = 0.02
"""A bias below this share of the largest weight fits any ordinary range."""


def toy(op="Gemm", bias=2.0):
    offsets = np.linspace(-bias, bias, 16, dtype="float32")
    if op == "Gemm":
        text = "toy (float[32,16] x) => (y) { [biased] y = Gemm<transB=1>(x, w, b) }"
        return parse(text, w=weights(16, 16), b=offsets)
    return parse("toy (float[1,16,8,8] x) => (y) { [biased] y = Add(x, b) }", b=offsets.reshape(16, 1, 1))


def trigger(node, config):
    if config.bits == 32:
        return False
    if node.op_type == "Gemm":
        if not (is_symmetric(config) or is_vector_gemm(node)) or (bias := small_constant(node, 2)) is None:
            return False
        gain = sampled_constant(node, 1)
        return overflows(abs(bias).max(), 0.5 if gain is None else abs(gain).max(), node, config)
    layer, gain, bias = affine_layer(node, on_arm(config)), np.ones(1), np.zeros(1)
    for step in map(gain_and_offset, layer):
        if step is None or len({1, gain.size, bias.size, step[0].size, step[1].size}) > 2:
            return False
        gain, bias = gain * step[0], bias * step[0] + step[1]
    if not bias.any() or is_in_gelu(node):
        return False
    # At 8 bits, one bias for all channels of a signed tensor has twice the room.
    is_roomy = config.bits == 8 and gain.size == bias.size == 1 and config.soc.name != "am68pa"
    is_roomy = is_roomy and not reads_unsigned(layer[0], data_index(layer[0]))
    return overflows(abs(bias).max(), abs(gain).max() * (1 + is_roomy), layer[0], config)


def data_index(node):
    return int(node.inputs[0] not in variable_inputs(node))


def overflows(bias, gain, node, config):
    """Whether the bias is above the largest weight times the range that the input's type is set to hold."""
    index = data_index(node)
    if bias < SLIGHT * gain:
        return False
    if (values := ordinary_values(node, index)) is None:
        return bias > NOTICED * gain * assumed_range(node, index)
    return bias > NOTICED * gain * held_range(abs(values).max(), node, index, config)


def held_range(largest, node, index, config):
    maker = next((each for each in upstream(node, index) if each.op_type not in KEEPS_SCALE), None)
    if maker is None or not is_symmetric(config):
        return largest
    if maker.op_type == "Softmax" and not stays_on_arm(maker, config):
        return 1  # its scale is fixed
    # A layer that it reads directly gives up a bit for the bias.
    return largest * (2 if maker is producer(node, index) and maker.op_type not in AVERAGES else 1)


def assumed_range(node, index):
    """Taken to be 1. A mean is smaller, the more values it is made of."""
    for maker in upstream(node, index) if node.op_type != "Gemm" else ():
        if maker.op_type in {"GlobalAveragePool", "ReduceMean"} and output_shape(maker):
            count = math.prod(input_shape(maker)) / max(math.prod(output_shape(maker)), 1)
            return min(1, 2 / math.sqrt(max(count, 1)))
        if maker.op_type not in KEEPS_SCALE:
            break
    return 1


rewrite = add_bias_apart
