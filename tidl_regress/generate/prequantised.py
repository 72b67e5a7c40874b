"""Blocks that bring their own scales, in QuantizeLinear and DequantizeLinear nodes."""

import math

import numpy as np

from tidl_regress.compare import Array
from tidl_regress.generate.blocks import either_way, one_of
from tidl_regress.generate.builder import Builder, Tensor
from tidl_regress.generate.operators import quantised
from tidl_regress.generate.recipe import BLOCKS, PLANES, TOKENS

OPSETS = (13, 18)
OPTIONS = {
    "tensor_bits": 8,
    "advanced_options:quantization_scale_type": 4,
    "advanced_options:prequantized_model": 1,
}


def _stored(g: Builder, values: Array) -> Tensor:
    """As whole numbers, or as training for quantisation leaves a constant: in float, before a quantiser."""
    step, zero = np.asarray(np.abs(values).max() / np.float32(127)), np.zeros((), np.int8)
    if g.dice.one_in(2):
        return g.node("DequantizeLinear", g.node("QuantizeLinear", values, step, zero), step, zero)
    return g.node("DequantizeLinear", np.asarray(np.rint(values / step), np.int8), step, zero)


@BLOCKS.of("prequantised", 16, PLANES, OPSETS)
def _prequantised(g: Builder, x: Tensor, _: str) -> Tensor:
    g.needs |= OPTIONS
    x, size, channels = quantised(g, x), g.dice.pick(1, 3), x.shape[1]
    whole = g.dice.uniform((channels, channels, size, size), -127, 127).astype(np.int8)
    each = g.dice.pick((), (channels,))
    steps = g.gains(*each) / np.float32(128 * size * math.sqrt(channels))
    kernel = g.node("DequantizeLinear", whole, np.asarray(steps), np.zeros(each, np.int8), axis=0)
    y = g.node("Conv", x, kernel, g.bias(channels), kernel_shape=[size] * 2, pads=[size // 2] * 4)
    y = quantised(g, g.node("Relu", y) if g.dice.one_in(2) else y)
    return one_of(
        g,
        lambda: y,
        lambda: quantised(g, g.node("Add", x, y)),
        lambda: quantised(g, g.node("Concat", x, y, axis=1)),
        lambda: quantised(g, g.node("MaxPool", y, kernel_shape=[2, 2], strides=[2, 2])),
    )


@BLOCKS.of("prequantised_linear", 10, TOKENS, OPSETS)
def _prequantised_linear(g: Builder, x: Tensor, _: str) -> Tensor:
    """PyTorch stores the matrix by outputs, and its Transpose cannot be folded past the quantiser."""
    g.needs |= OPTIONS
    x, width = quantised(g, x), g.dice.pick(8, 16)
    matrix = g.node("Transpose", _stored(g, g.weights(width, x.shape[-1])), perm=[1, 0])
    y = g.node("MatMul", x, matrix)
    return quantised(g, g.node("Add", y, g.bias(width)) if g.dice.one_in(2) else y)


@BLOCKS.of("prequantised_constant", 12, PLANES, OPSETS)
def _prequantised_constant(g: Builder, x: Tensor, _: str) -> Tensor:
    """A scale for each channel, or an embedding of each position."""
    g.needs |= OPTIONS
    x, shape = quantised(g, x), g.dice.pick((1, x.shape[1], 1, 1), (1, *x.shape[1:]))
    return quantised(g, either_way(g, g.dice.pick("Add", "Mul"), x, _stored(g, g.gains(*shape))))
