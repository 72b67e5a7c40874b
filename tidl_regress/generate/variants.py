"""Less usual ways to write everyday blocks. Each meets a pass that the usual way goes past."""

import numpy as np

from tidl_regress.generate.blocks import activation, conv, either_way, linear
from tidl_regress.generate.builder import Builder, Tensor, require
from tidl_regress.generate.operators import RECIPES
from tidl_regress.generate.recipe import BEFORE_19, BLOCKS, PLANES, TOKENS


def _flipped(g: Builder, x: Tensor) -> Tensor:
    return g.node("Transpose", x, perm=[*range(x.rank - 2), x.rank - 1, x.rank - 2])


@BLOCKS.of("normalised_branches", 8, PLANES, BEFORE_19)
def _normalised_branches(g: Builder, x: Tensor, _: str) -> Tensor:
    """One BatchNormalization for several Convs, as in MixConv and ESPNet."""
    branches = [conv(g, x, g.dice.pick(4, 8), size) for size in g.dice.pick((1, 3), (3, 5), (1, 3, 5))]
    return activation(g, RECIPES["BatchNormalization"](g, g.node("Concat", *branches, axis=1)))


@BLOCKS.of("growing_convolution", 8, PLANES, BEFORE_19)
def _growing_convolution(g: Builder, x: Tensor, _: str) -> Tensor:
    """Padded by more than its kernel takes away, as in FCN."""
    size, pad = g.dice.pick((1, 1), (1, 1), (3, 2), (3, 3))
    x = g.node("Relu", conv(g, x, 8)) if g.dice.one_in(2) else x
    operands = g.weights(8, x.shape[1], size, size), g.bias(8)
    return g.node("Conv", x, *operands, kernel_shape=[size] * 2, pads=[pad] * 4, strides=[1, 1])


@BLOCKS.of("learnt_upsampling", 4, PLANES, BEFORE_19)
def _learnt_upsampling(g: Builder, x: Tensor, _: str) -> Tensor:
    """By four in one step."""
    operands = g.weights(x.shape[1], 4, 5, 5, fan_in=2 * x.shape[1]), g.bias(4)
    window = {"kernel_shape": [5, 5], "strides": [4, 4], "pads": [1] * 4}
    return g.node("ConvTranspose", x, *operands, output_padding=g.dice.maybe([1, 1]), **window)


@BLOCKS.of("similarity", 10, (3, 4), BEFORE_19)
def _similarity(g: Builder, x: Tensor, _: str) -> Tensor:
    """Of queries and keys, which get a Transpose of their own. Matchers read it both ways."""
    scores = g.node("MatMul", linear(g, x, 8), _flipped(g, linear(g, g.partner(x), 8)))
    scores = _flipped(g, scores) if g.dice.one_in(2) else scores
    return g.node("Softmax", scores, axis=-1) if g.dice.one_in(2) else scores


@BLOCKS.of("few_classes", 6, PLANES, BEFORE_19)
def _few_classes(g: Builder, x: Tensor, _: str) -> Tensor:
    classes, groups = g.dice.pick(2, 5, 10), g.dice.pick(1, 2, 3)
    scores = g.node("GlobalAveragePool", conv(g, x, groups * classes))
    return g.node("Softmax", g.node("Reshape", scores, [-1, classes]), axis=1)


@BLOCKS.of("token_pooling", 6, TOKENS, BEFORE_19)
def _token_pooling(g: Builder, x: Tensor, _: str) -> Tensor:
    """Swin's head."""
    require(x.shape[1] > 1)
    return linear(g, g.node("Flatten", g.node("GlobalAveragePool", _flipped(g, x))), 10)


@BLOCKS.of("pooled_twice", 4, PLANES, BEFORE_19)
def _pooled_twice(g: Builder, x: Tensor, _: str) -> Tensor:
    """Of two heads, one pools what the backbone has pooled already."""
    features = g.node("GlobalAveragePool", conv(g, x, 16))
    conv(g, features, 4)
    return conv(g, g.node("GlobalAveragePool", features), 10)


@BLOCKS.of("swish_per_feature", 6, TOKENS, BEFORE_19)
def _swish_per_feature(g: Builder, x: Tensor, _: str) -> Tensor:
    """With slopes that could be learnt, and were left as they began."""
    slopes = np.full(x.shape[-1], g.dice.pick(1, 1.702), np.float32)
    return either_way(g, "Mul", x, g.node("Sigmoid", either_way(g, "Mul", x, slopes)))
