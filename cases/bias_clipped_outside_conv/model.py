import math

import numpy as np

from tidl_regress.graphs import input_shape, output_shape, parse, weights
from tidl_regress.graphs.precision import (
    KEEPS_SCALE,
    combines_tensors,
    constant_operand,
    gain_and_offset,
    is_symmetric,
    merged_into,
    sampled_constant,
    small_constant,
    upstream,
)
from tidl_regress.offload import stays_on_arm
from tidl_regress.rewrites.fixed_point import add_bias_apart

TWIN = {"bias": 0.1}
PARAMETERS = {"bias": [0.1, 0.3, 0.5, 1.0, 2.0]}

NOTICED = 1.05
"""An offset of 1 fits. Up to this one, the error stays under half the limit of 16 bits."""


def toy(op="Gemm", bias=2.0):
    offsets = np.linspace(-bias, bias, 16, dtype="float32")
    if op == "Gemm":
        text = "toy (float[32,16] x) => (y) { [biased] y = Gemm<transB=1>(x, w, b) }"
        return parse(text, w=weights(16, 16), b=offsets)
    return parse("toy (float[1,16,8,8] x) => (y) { [biased] y = Add(x, b) }", b=offsets.reshape(16, 1, 1))


def trigger(node, config):
    if node.op_type == "Gemm":
        # Scale type 4 spares only a Gemm of several rows.
        is_one_row = config.bits != 32 and output_shape(node)[:1] == (1,)
        if not (is_symmetric(config) or is_one_row) or (bias := small_constant(node, 2)) is None:
            return False
        gain = sampled_constant(node, 1)
        return abs(bias).max() > (0.5 if gain is None else abs(gain).max())
    conv = merged_into(node, "Conv", "ConvTranspose")
    if config.bits == 32 or (conv and not stays_on_arm(conv, config)):
        return False
    if node.op_type != "BatchNormalization":
        bias = constant_operand(node)
        is_bias = bias is not None and not combines_tensors(node)
        return is_bias and abs(bias).max() > NOTICED * input_range(node)
    found = gain_and_offset(node)
    return found is not None and abs(found[1]).max() > abs(found[0]).max() * input_range(node)


def input_range(node):
    """Taken to be 1. A mean is smaller, the more values it is made of."""
    index = int(small_constant(node, 0) is not None)
    for maker in upstream(node, index):
        if maker.op_type in {"GlobalAveragePool", "ReduceMean"} and output_shape(maker):
            count = math.prod(input_shape(maker)) / max(math.prod(output_shape(maker)), 1)
            return min(1, 2 / math.sqrt(max(count, 1)))
        if maker.op_type not in KEEPS_SCALE:
            break
    return 1


rewrite = add_bias_apart
