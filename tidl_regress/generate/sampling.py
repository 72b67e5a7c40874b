"""Blocks that choose where to read: deformable layers, wrapped borders, crops and look-ups."""

import numpy as np

from tidl_regress.generate.blocks import conv, either_way, linear
from tidl_regress.generate.builder import Builder, Tensor, require
from tidl_regress.generate.layout import with_axes
from tidl_regress.generate.recipe import BEFORE_19, BLOCKS, PLANES, TOKENS

END = 2**63 - 1
WITH_GRID_SAMPLE = (18,)


@BLOCKS.of("deformable_convolution", 12, PLANES, WITH_GRID_SAMPLE)
def _deformable_convolution(g: Builder, x: Tensor, _: str) -> Tensor:
    """DCNv2, for an opset without DeformConv: nine samples of each pixel, and a 1x1 Conv over them."""
    batch, channels, height, width = x.shape
    x = g.node("Relu", conv(g, x)) if g.dice.one_in(2) else x
    if g.dice.one_in(2):
        offsets, shares = conv(g, x, 18, 3), conv(g, x, 9, 3)
    else:
        offsets = conv(g, x, 27, 3)
        shares = g.node("Slice", offsets, [18], [27], [1], [1])
    # Where each tap lies in the padded plane, before its offset.
    taps, pixels = np.indices((3, 3), np.float32), np.indices((height, width), np.float32)
    places = taps.reshape(2, 1, 9, 1, 1) + pixels.reshape(2, 1, 1, height, width)

    def coordinate(axis: int) -> Tensor:
        moved = g.node("Add", g.node("Slice", offsets, [axis], [18], [1], [2]), places[axis])
        return with_axes(g, "Unsqueeze", g.node("Div", moved, x.shape[2 + axis] + 1.0), [-1])

    grid = g.node("Sub", g.node("Mul", g.node("Concat", coordinate(1), coordinate(0), axis=-1), 2.0), 1.0)
    sampled = g.node(
        "GridSample",
        g.node("Pad", x, [0, 0, 1, 1] * 2),
        g.node("Reshape", grid, [batch, 9 * height, width, 2]),
        mode="bilinear",
        padding_mode="zeros",
        align_corners=1,
    )
    mask = g.node("Reshape", g.node("Sigmoid", shares), [batch, 1, 9 * height, width])
    return conv(g, g.node("Reshape", g.node("Mul", sampled, mask), [batch, 9 * channels, height, width]), 8)


@BLOCKS.of("deformable_attention", 12, PLANES, WITH_GRID_SAMPLE)
def _deformable_attention(g: Builder, x: Tensor, _: str) -> Tensor:
    """Each query takes a weighted sum of a few points. The batch stands for the heads."""
    heads, queries, points = x.shape[0], g.dice.pick(5, 16), g.dice.pick(4, 8)
    grid = g.input((heads, queries, points, 2), (-1, 1))
    sampled = g.node("GridSample", x, grid, mode="bilinear", padding_mode="zeros", align_corners=0)
    shares = g.node("Softmax", g.input((heads, queries, points)), axis=-1)
    weighted = either_way(g, "Mul", sampled, g.node("Reshape", shares, [heads, 1, queries, points]))
    if g.dice.one_in(3):
        summed = g.node("MatMul", weighted, np.ones((points, 1), np.float32))
    else:
        summed = with_axes(g, "ReduceSum", weighted, [-1], keepdims=g.dice.pick(0, 1))
    return g.node("Reshape", summed, [1, -1, queries])


@BLOCKS.of("circular_padding", 8, PLANES, BEFORE_19)
def _circular_padding(g: Builder, x: Tensor, _: str) -> Tensor:
    """For a panorama or a lidar's sweep: one axis wraps round, and the other gets zeros."""
    wraps, size = g.dice.pick(2, 2, 2, 3), g.dice.pick(1, 1, 2)
    padded = g.node("Pad", x, [0, 0, size * (wraps == 3), size * (wraps == 2)] * 2)
    last, first = (g.node("Slice", padded, [a], [b], [wraps], [1]) for a, b in ((-size, END), (0, size)))
    wrapped = g.node("Concat", last, padded, first, axis=wraps)
    kernel = g.weights(8, x.shape[1], 2 * size + 1, 2 * size + 1)
    return g.node("Conv", wrapped, kernel, g.bias(8), kernel_shape=kernel.shape[2:], pads=[0] * 4)


@BLOCKS.of("centre_crop", 8, PLANES, BEFORE_19)
def _centre_crop(g: Builder, x: Tensor, _: str) -> Tensor:
    """U-Net's, with a Slice for each axis."""
    x = g.node("Relu", conv(g, x, 8, 3))
    for axis in g.dice.pick((2, 3), (2, 3), (3, 2)):
        margin = g.dice.pick(1, 2, 3)
        x = g.node("Slice", x, [margin], [x.shape[axis] - margin], [axis], [1])
    return conv(g, x)


@BLOCKS.of("reordering", 8, (3, 4), BEFORE_19)
def _reordering(g: Builder, x: Tensor, _: str) -> Tensor:
    """Of channels or of tokens, by a fixed table."""
    require(x.shape[0] == 1 and x.shape[1] > 2)
    return g.node("Gather", x, g.dice.shuffled(range(x.shape[1])), axis=1)


@BLOCKS.of("best_candidates", 12, TOKENS, BEFORE_19)
def _best_candidates(g: Builder, x: Tensor, _: str) -> Tensor:
    """A detector keeps the rows with the highest scores."""
    batch, rows, count = *x.shape[:2], g.dice.pick(2, 3)
    require(batch == 1 and rows > count)
    # Far apart and in no order, so that rounding cannot change the winners.
    ranks = np.array(g.dice.shuffled(range(rows)), np.float32).reshape(g.dice.pick((1, rows), (1, rows, 1)))
    scores = g.node("Add", g.input(ranks.shape, (0, 0.25)), ranks)
    places = g.node_with_outputs(2, "TopK", scores, [count], axis=1)[1]
    kept = g.node("Gather", x, g.node("Reshape", places, [count]), axis=1)
    return linear(g, kept, 4) if g.dice.one_in(2) else kept
