import numpy as np

from tidl_regress.graphs import attribute, output_shape, parse, weights
from tidl_regress.graphs.precision import (
    combines_tensors,
    constant_operand,
    is_symmetric,
    merged_into,
    sampled_constant,
    small_constant,
)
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
    if config.bits == 32 or merged_into(node, "Conv", "ConvTranspose"):
        return False
    if node.op_type != "BatchNormalization":
        bias = constant_operand(node)
        return bias is not None and not combines_tensors(node) and abs(bias).max() > NOTICED
    gain, offset, mean, variance = found = [small_constant(node, index) for index in range(1, 5)]
    if any(each is None for each in found):
        return False
    gain = gain / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
    return abs(offset - mean * gain).max() > abs(gain).max()


rewrite = add_bias_apart
