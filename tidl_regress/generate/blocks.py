"""Groups of nodes as exporters write them. These are what a compiler's merging passes look for."""

import math
from collections.abc import Callable

import numpy as np

from tidl_regress.generate.builder import Builder, Tensor, require
from tidl_regress.generate.layout import split, with_axes
from tidl_regress.generate.operators import RECIPES
from tidl_regress.generate.recipe import BLOCKS, PLANES, TOKENS
from tidl_regress.graphs import floats


def conv(g: Builder, x: Tensor, out: int = 0, size: int = 1, stride: int = 1, group: int = 1) -> Tensor:
    out = out or x.shape[1]
    operands = g.weights(out, x.shape[1] // group, size, size), None if g.dice.one_in(4) else g.bias(out)
    window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [(size - 1) // 2] * 4}
    return g.node("Conv", x, *operands, group=group, dilations=[1, 1], **window)


def either_way(g: Builder, name: str, *operands: Tensor | np.ndarray | float) -> Tensor:
    return g.node(name, *operands[:: g.dice.pick(1, 1, -1)])


def one_of(g: Builder, *steps: Callable[[], Tensor]) -> Tensor:
    return g.dice.pick(*steps)()


def linear(g: Builder, x: Tensor, out: int) -> Tensor:
    return either_way(
        g, "Add", g.node("MatMul", x, g.weights(x.shape[-1], out, fan_in=x.shape[-1])), g.bias(out)
    )


def activation(g: Builder, x: Tensor) -> Tensor:
    name = g.dice.pick("Relu", "Relu", "Relu", "Clip", "LeakyRelu", "PRelu", "silu", "hard_swish")
    return g.node(name, x, 0.0, 6.0) if name == "Clip" else (RECIPES | BLOCKS)[name](g, x)


def _chain(name: str, models: int, *steps: str, ranks: tuple[int, ...] = PLANES) -> None:
    """Each step is a choice of operators, in which a dash stands for none."""

    @BLOCKS.of(name, models, ranks)
    def draw(g: Builder, x: Tensor, _: str) -> Tensor:
        for operator in [g.dice.pick(*step.split()) for step in steps]:
            x = x if operator == "-" else RECIPES[operator](g, x)
        return x


_AFFINE = "BatchNormalization BatchNormalization Add Mul Sub Div"
_chain("conv_then_affine", 48, "Conv Conv Conv ConvTranspose", _AFFINE, "- Relu Relu Clip LeakyRelu PRelu")
_chain("affine_then_conv", 24, _AFFINE, "Conv")
_chain("two_affines", 16, _AFFINE, _AFFINE, "- Relu")
_chain(
    "then_clipped",
    32,
    "Conv Conv Add Mul MatMul MaxPool AveragePool Concat Resize",
    "Relu Relu Clip Clip Min Max",
)
_chain("pad_then_conv", 32, "Pad", "Conv")
_chain("pad_then_pool", 64, "Pad", "MaxPool AveragePool")
_chain(
    "two_moves",
    40,
    *["Transpose Transpose Reshape Slice Slice Flatten Squeeze Unsqueeze"] * 2,
    ranks=(3, 4, 4, 5),
)
_chain("transposed_product", 12, "Transpose", "MatMul", "- Add Transpose", ranks=(3, 4))
_chain("dense", 16, "Gemm MatMul", "- Add BatchNormalization", "Relu Sigmoid Softmax Clip", ranks=(2,))


@BLOCKS.of("silu", 8)
def _silu(g: Builder, x: Tensor, _: str) -> Tensor:
    scaled = g.node("Mul", x, 1.702) if g.dice.one_in(4) else x
    return either_way(g, "Mul", x, g.node("Sigmoid", scaled))


@BLOCKS.of("hard_swish", 8)
def _hard_swish(g: Builder, x: Tensor, _: str) -> Tensor:
    if g.dice.one_in(2):
        return either_way(g, "Mul", x, g.node("HardSigmoid", x, alpha=1 / 6, beta=g.dice.maybe(0.5)))
    return g.node("Div", g.node("Mul", x, g.node("Clip", g.node("Add", x, 3.0), 0.0, 6.0)), 6.0)


@BLOCKS.of("gelu", 12)
def _gelu(g: Builder, x: Tensor, _: str) -> Tensor:
    if g.dice.one_in(4):
        cubic = g.node("Add", x, g.node("Mul", g.node("Pow", x, 3.0), 0.044715))
        curve = g.node("Tanh", g.node("Mul", cubic, math.sqrt(2 / math.pi)))
    else:
        curve = g.node("Erf", g.node("Div", x, math.sqrt(2)))
    gate = g.node("Add", curve, 1.0)
    if g.dice.one_in(3):
        return g.node("Mul", g.node("Mul", x, 0.5), gate)
    return g.node("Mul", g.node("Mul", x, gate), 0.5)


@BLOCKS.of("logit", 4, domain=(0, 1))
def _logit(g: Builder, x: Tensor, _: str) -> Tensor:
    x = g.node("Clip", x, 0.0, 1.0)
    odds = [g.node("Clip", each, 0.01, None) for each in (x, g.node("Sub", 1.0, x))]
    return g.node("Log", g.node("Div", *odds))


@BLOCKS.of("layer_norm", 12, (3, 3, 4))
def _layer_norm(g: Builder, x: Tensor, _: str) -> Tensor:
    require(x.shape[-1] > 2)
    centred = g.node("Sub", x, with_axes(g, "ReduceMean", x, [-1]))
    variance = with_axes(g, "ReduceMean", g.node("Pow", centred, 2.0), [-1])
    normal = g.node("Div", centred, g.node("Sqrt", g.node("Add", variance, g.dice.pick(1e-5, 1e-2))))
    return g.node("Add", g.node("Mul", normal, g.gains(x.shape[-1])), g.bias(x.shape[-1]))


@BLOCKS.of("squeeze_excite", 12, PLANES)
def _squeeze_excite(g: Builder, x: Tensor, _: str) -> Tensor:
    pooled = with_axes(g, "ReduceMean", x, [2, 3]) if g.dice.one_in(3) else g.node("GlobalAveragePool", x)
    widened = conv(g, g.node("Relu", conv(g, pooled, 8)), x.shape[1])
    return either_way(g, "Mul", x, g.node(g.dice.pick("Sigmoid", "HardSigmoid"), widened))


@BLOCKS.of("residual", 24, PLANES)
def _residual(g: Builder, x: Tensor, _: str) -> Tensor:
    stride, width = g.dice.pick(1, 1, 2), g.dice.pick(8, 16)
    inner = activation(g, conv(g, x, width, g.dice.pick(1, 3)))
    inner = conv(g, inner, width, g.dice.pick(3, 3, 5), stride, g.dice.pick(1, width, width, 2))
    inner = RECIPES["BatchNormalization"](g, inner) if g.dice.one_in(3) else inner
    joined = either_way(g, "Add", conv(g, inner, x.shape[1]), x if stride == 1 else conv(g, x, stride=2))
    return g.node("Relu", joined) if g.dice.one_in(2) else joined


@BLOCKS.of("classifier", 12, PLANES)
def _classifier(g: Builder, x: Tensor, _: str) -> Tensor:
    x = g.node("GlobalAveragePool", x) if g.dice.pick(True, True, False) else conv(g, x, 4, 3, 2)
    flat = g.node("Flatten", x, axis=1) if g.dice.one_in(2) else g.node("Reshape", x, [x.shape[0], -1])
    scores = g.node("Gemm", flat, g.weights(10, flat.shape[1]), g.dice.uniform([10], -0.05, 0.05), transB=1)
    return g.node("Softmax", scores, axis=1) if g.dice.one_in(2) else scores


@BLOCKS.of("convolutional_classifier", 12, PLANES)
def _convolutional_classifier(g: Builder, x: Tensor, _: str) -> Tensor:
    pool, kernel = g.dice.pick(("GlobalAveragePool", None), ("AveragePool", x.shape[2:]))
    scores = conv(g, g.node(pool, x, kernel_shape=kernel), 10)
    return one_of(
        g,
        lambda: scores,
        lambda: g.node("Flatten", scores),
        lambda: g.node_with_outputs(2, "TopK", scores, [3], axis=1)[0],
    )


@BLOCKS.of("product_then_transpose", 16, (3, 4))
def _product_then_transpose(g: Builder, x: Tensor, _: str) -> Tensor:
    y = linear(g, x, 16) if g.dice.one_in(2) else RECIPES["MatMul"](g, x)
    return g.node("Transpose", y, perm=[*range(y.rank - 2), y.rank - 1, y.rank - 2])


@BLOCKS.of("fixed_warp", 6, PLANES, [18])
def _fixed_warp(g: Builder, x: Tensor, _: str) -> Tensor:
    grid = g.dice.uniform((x.shape[0], 6, 8, 2))
    return g.node(
        "GridSample", x, grid, mode="nearest", padding_mode="zeros", align_corners=g.dice.pick(0, 1)
    )


@BLOCKS.of("wide_upsampling", 6, PLANES)
def _wide_upsampling(g: Builder, x: Tensor, _: str) -> Tensor:
    roi, factor = floats() if g.opset < 13 else None, g.dice.pick(8, 8, 16)
    return g.node(
        "Resize", conv(g, x, 3), roi, floats(1, 1, factor, factor), mode=g.dice.pick("nearest", "linear")
    )


@BLOCKS.of("self_attention", 12, TOKENS)
def _self_attention(g: Builder, x: Tensor, _: str) -> Tensor:
    batch, tokens, heads = *x.shape[:2], g.dice.pick(1, 2, 4)
    query, key, value = (
        g.node("Transpose", g.node("Reshape", linear(g, x, heads * 8), [batch, tokens, heads, 8]), perm=order)
        for order in ([0, 2, 1, 3], [0, 2, 3, 1], [0, 2, 1, 3])
    )
    scores = g.node(g.dice.pick("Mul", "Div"), g.node("MatMul", query, key), 0.75)
    mixed = g.node("MatMul", g.node("Softmax", scores, axis=-1), value)
    return g.node("Reshape", g.node("Transpose", mixed, perm=[0, 2, 1, 3]), [batch, tokens, -1])


@BLOCKS.of("feed_forward", 8, TOKENS)
def _feed_forward(g: Builder, x: Tensor, _: str) -> Tensor:
    return g.node("Add", x, linear(g, BLOCKS["gelu"](g, linear(g, x, 32)), x.shape[-1]))


@BLOCKS.of("patch_embedding", 12, PLANES)
def _patch_embedding(g: Builder, x: Tensor, _: str) -> Tensor:
    size = g.dice.pick(2, 4, 8, 16)
    require(not (x.shape[2] % size or x.shape[3] % size))
    operands = g.weights(16, x.shape[1], size, size), g.bias(16)
    embedded = g.node("Conv", x, *operands, kernel_shape=[size] * 2, strides=[size] * 2, pads=[0] * 4)
    patches = g.node("Reshape", embedded, [x.shape[0], 16, -1])
    tokens = g.node("Transpose", patches, perm=[0, 2, 1])
    tokens = g.node("Concat", g.bias(x.shape[0], 1, 16), tokens, axis=1) if g.dice.one_in(2) else tokens
    return g.node("Add", tokens, g.bias(1, *tokens.shape[1:]))


@BLOCKS.of("patch_merging", 10, PLANES)
def _patch_merging(g: Builder, x: Tensor, _: str) -> Tensor:
    """Swin's, with the channels last, or YOLOv5's Focus."""
    row, channel = g.dice.pick((1, -1), (1, 3), (2, 1))
    require(not (x.shape[row] % 2 or x.shape[row + 1] % 2))

    def every_second(tensor: Tensor, start: int, axis: int) -> Tensor:
        return g.node("Slice", tensor, [start], [2**63 - 1], [axis], [2])

    if row == 1:
        x = g.node("Reshape", g.input((x.shape[0], x.shape[1] * x.shape[2], x.shape[3])), list(x.shape))
    corners = (0, 0), (1, 0), (0, 1), (1, 1)
    parts = [every_second(every_second(x, top, row), left, row + 1) for top, left in corners]
    return g.node("Concat", *parts, axis=channel)


@BLOCKS.of("channel_shuffle pixel_shuffle", 8, PLANES)
def _shuffle(g: Builder, x: Tensor, name: str) -> Tensor:
    x = conv(g, x, 16, g.dice.pick(1, 3)) if x.shape[1] % 4 or g.dice.one_in(2) else x
    batch, channels, height, width = x.shape
    if name == "channel_shuffle":
        parted, order, joined = [2, channels // 2], [0, 2, 1, 3, 4], [height, width]
    else:
        parted, order, joined = [channels // 4, 2, 2], [0, 1, 4, 2, 5, 3], [2 * height, 2 * width]
    moved = g.node("Transpose", g.node("Reshape", x, [batch, *parted, height, width]), perm=order)
    return g.node("Reshape", moved, [batch, -1, *joined])


@BLOCKS.of("cross_stage", 10, PLANES)
def _cross_stage(g: Builder, x: Tensor, _: str) -> Tensor:
    kept, worked = split(g, activation(g, conv(g, x, 16)), 1, [8, 8])
    inner = g.node("Add", worked, activation(g, conv(g, worked, size=3)))
    return conv(g, g.node("Concat", kept, worked, inner, axis=1), 8)


@BLOCKS.of("pyramid", 12, PLANES)
def _pyramid(g: Builder, x: Tensor, _: str) -> Tensor:
    if g.dice.one_in(3):
        size = g.dice.pick(3, 5)
        pooled = g.node("MaxPool", x, kernel_shape=[size] * 2, pads=[size // 2] * 4, strides=[1, 1])
        return conv(g, g.node("Concat", x, pooled, axis=1), 8)
    require(not (x.shape[2] % 2 or x.shape[3] % 2))
    coarse, roi = activation(g, conv(g, x, size=3, stride=2)), floats() if g.opset < 13 else None
    fine = g.node("Resize", coarse, roi, floats(1, 1, 2, 2), mode=g.dice.pick("nearest", "linear"))
    return g.node("Add", x, fine) if g.dice.one_in(2) else g.node("Concat", fine, x, axis=1)


@BLOCKS.of("detector_head", 12, PLANES)
def _detector_head(g: Builder, x: Tensor, _: str) -> Tensor:
    levels, batch = [conv(g, x, 12, 3, stride) for stride in (1, 2)], x.shape[0]
    if g.dice.one_in(2):  # SSD
        rows = [
            g.node("Reshape", g.node("Transpose", each, perm=[0, 2, 3, 1]), [batch, -1, 6]) for each in levels
        ]
        return g.node("Softmax", g.node("Concat", *rows, axis=1), axis=2)
    joined = g.node("Concat", *(g.node("Reshape", each, [batch, 12, -1]) for each in levels), axis=2)
    boxes, scores = split(g, joined, 1, [4, 8])
    boxes = g.node("Mul", g.node("Add", boxes, g.bias(1, *boxes.shape[1:])), g.gains(1, boxes.shape[2]))
    return g.node("Concat", boxes, g.node("Sigmoid", scores), axis=1)


@BLOCKS.of("segmentation_head", 6, PLANES)
def _segmentation_head(g: Builder, x: Tensor, _: str) -> Tensor:
    return g.node("ArgMax", RECIPES["Resize"](g, conv(g, x, 5)), axis=1, keepdims=1)


@BLOCKS.of("channels_last", 8, PLANES)
def _channels_last(g: Builder, x: Tensor, _: str) -> Tensor:
    inner = activation(g, conv(g, g.node("Transpose", x, perm=[0, 3, 1, 2]), 8, 3))
    return g.node("Transpose", inner, perm=[0, 2, 3, 1])


@BLOCKS.of("computed_shape", 4, PLANES)
def _computed_shape(g: Builder, x: Tensor, _: str) -> Tensor:
    leading = g.node("Slice", g.node("Shape", x), [0], [2])
    shape = g.node("Concat", leading, [-1], axis=0)
    flat = g.node("Reshape", g.node("Relu", x), shape, gives=(*x.shape[:2], math.prod(x.shape[2:])))
    return g.node("Transpose", flat, perm=[0, 2, 1])


@BLOCKS.of("no_op", 24, PLANES)
def _no_op(g: Builder, x: Tensor, _: str) -> Tensor:
    """What exporters leave behind, and layers that amount to a simpler one."""
    x, roi = conv(g, x, 8, 3), floats() if g.opset < 13 else None
    x = one_of(
        g,
        lambda: g.node(g.dice.pick("Identity", "Dropout"), x),
        lambda: g.node(g.dice.pick("Div", "Mul"), x, 1.0),
        lambda: g.node(
            g.dice.pick("MaxPool", "AveragePool"), x, kernel_shape=[1, 1], strides=g.dice.pick([1, 1], [2, 2])
        ),
        lambda: g.node("AveragePool", x, kernel_shape=x.shape[2:]),
        lambda: g.node("Resize", x, roi, floats(1, 1, 1, 1)),
        lambda: g.node("Reshape", x, list(x.shape)),
        lambda: g.node("Pad", x, [0, 0, *[g.dice.pick(0, -1)] * 2] * 2),
        lambda: conv(g, x, group=8),
    )
    return activation(g, x)
