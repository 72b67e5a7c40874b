"""The operators that work on planes."""

from typing import Any

import numpy as np

from tidl_regress.generate.builder import Builder, Tensor, require
from tidl_regress.generate.recipe import PLANES, RECIPES
from tidl_regress.graphs import floats


def _pair(g: Builder, *values: int) -> list[int]:
    """Height and width, alike more often than not."""
    first = g.dice.pick(*values)
    return [first, g.dice.pick(*values) if g.dice.one_in(6) else first]


def _window(g: Builder, x: Tensor, kernel: list[int], dilates: bool) -> dict[str, Any]:
    """Strides, dilations and padding. The usual ones are the likeliest."""
    strides = _pair(g, 1, 1, 1, 2, 2, 3)
    dilations = _pair(g, 1, 1, 1, 1, 2) if dilates else [1, 1]
    reach = [(size - 1) * step for size, step in zip(kernel, dilations, strict=True)]
    half = [size // 2 for size in reach]
    uneven = [g.dice.pick(0, size) for size in half * 2]
    pads = g.dice.pick(half * 2, half * 2, half * 2, half * 2, [0] * 4, [0] * 4, [0, 0, *half], uneven)
    require(all(reach[at] < x.shape[2 + at] + sum(pads[at::2]) for at in range(2)))
    window: dict[str, Any] = {
        "strides": g.dice.maybe(strides) if strides == [1, 1] else strides,
        "dilations": (g.dice.maybe(dilations) if dilations == [1, 1] else dilations) if dilates else None,
    }
    if dilations == [1, 1] and g.dice.one_in(8):
        require(all(strides[at] <= kernel[at] <= x.shape[2 + at] for at in range(2)))
        return window | {"auto_pad": g.dice.pick("VALID", "SAME_UPPER", "SAME_UPPER", "SAME_LOWER")}
    return window | {"pads": pads if any(pads) else g.dice.maybe(pads), "auto_pad": g.dice.maybe("NOTSET")}


def _groups(g: Builder, channels: int) -> tuple[int, int]:
    """And the output channels of each."""
    group = g.dice.pick(1, 1, 1, channels, channels, 2 - channels % 2)
    return group, g.dice.pick(1, 1, 1, 2) if group == channels > 1 else g.dice.pick(1, 4, 8, 8, 13, 16, 32)


@RECIPES.of("Conv", 80, PLANES)
def _conv(g: Builder, x: Tensor, name: str) -> Tensor:
    kernel, (group, each) = _pair(g, 1, 1, 3, 3, 3, 3, 5, 7, 2), _groups(g, x.shape[1])
    return g.node(
        name,
        x,
        g.weights(group * each, x.shape[1] // group, *kernel),
        None if g.dice.one_in(3) else g.bias(group * each),
        group=group if group > 1 else g.dice.maybe(1),
        kernel_shape=None if g.dice.one_in(6) else kernel,
        **_window(g, x, kernel, dilates=True),
    )


@RECIPES.of("ConvTranspose", 32, PLANES)
def _conv_transpose(g: Builder, x: Tensor, name: str) -> Tensor:
    size, stride, pad, more = g.dice.pick(
        *[(2, 2, 0, 0), (4, 2, 1, 0), (3, 2, 1, 1)] * 3,
        (3, 2, 1, 0),
        (3, 1, 1, 0),
        (4, 4, 0, 0),
        (3, 2, 0, 0),
    )
    group, each = _groups(g, x.shape[1])
    return g.node(
        name,
        x,
        g.weights(x.shape[1], each, size, size, fan_in=x.shape[1] // group * 2),
        g.dice.maybe(g.bias(group * each)),
        group=group if group > 1 else g.dice.maybe(1),
        kernel_shape=None if g.dice.one_in(6) else [size] * 2,
        strides=[stride] * 2,
        pads=None if not pad and g.dice.one_in(4) else [pad] * 4,
        output_padding=[more] * 2 if more else g.dice.maybe([0, 0]),
        dilations=g.dice.maybe([1, 1]),
    )


@RECIPES.of("DeformConv", 6, PLANES, [19])
def _deform_conv(g: Builder, x: Tensor, name: str) -> Tensor:
    batch, channels, *plane = x.shape
    offsets, mask = g.input((batch, 18, *plane), (-1, 1)), g.input((batch, 9, *plane), (0, 1))
    operands = g.weights(8, channels, 3, 3), offsets, g.dice.maybe(g.bias(8)), g.dice.maybe(mask)
    return g.node(name, x, *operands, kernel_shape=[3, 3], pads=[1] * 4, strides=g.dice.maybe([1, 1]))


@RECIPES.of("AveragePool MaxPool", 32, PLANES)
def _pool(g: Builder, x: Tensor, name: str) -> Tensor:
    kernel = _pair(g, 2, 2, 2, 3, 3, 3, 3, 1, 4, 5)
    window = _window(g, x, kernel, dilates=(name == "MaxPool" or g.opset >= 19) and g.dice.one_in(4))
    # The standard has changed its mind about a last window that starts beyond the input.
    may_round_up = "pads" in window and max(window["strides"] or [1]) + max(window["pads"] or [0]) <= min(
        kernel
    )
    rounds_up = may_round_up and g.dice.one_in(4)
    counts_pads = g.dice.pick(None, 0, 1) if name == "AveragePool" and not rounds_up else None
    ceil_mode = 1 if rounds_up else g.dice.maybe(0)
    return g.node(name, x, kernel_shape=kernel, ceil_mode=ceil_mode, count_include_pad=counts_pads, **window)


@RECIPES.of("GlobalAveragePool", 12, PLANES)
def _global_pool(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x)


@RECIPES.of("Pad", 24, (3, 4, 4, 4, 4, 4, 5))
def _pad(g: Builder, x: Tensor, name: str) -> Tensor:
    begins, ends = (_pair(g, 0, 1, 1, 1, 2, 3) for _ in range(2))
    outer, mode = (
        [0] * (x.rank - 2),
        g.dice.pick(None, None, "constant", "constant", "constant", "edge", "reflect"),
    )
    require(mode != "reflect" or max(begins + ends) < min(x.shape[-2:]))
    pads = [*outer, *begins, *outer[1:], int(g.dice.one_in(10)), *g.dice.pick(begins, begins, ends)]
    require(mode != "reflect" or x.shape[-3] > 1)
    return g.node(name, x, pads, g.dice.pick(None, None, 0.0, 0.0, 0.0, 0.5), mode=mode)


@RECIPES.of("Resize", 36, PLANES)
def _resize(g: Builder, x: Tensor, name: str) -> Tensor:
    halves = _pair(g, 4, 4, 4, 4, 8, 8, 2, 1, 6, 16)
    sizes = [size * half for size, half in zip(x.shape[2:], halves, strict=True)]
    require(not any(size % 2 for size in sizes))
    unused = floats() if g.opset < 13 else None
    by_scales = floats(1, 1, *(half / 2 for half in halves)), None
    by_sizes = unused, [*x.shape[:2], *(size // 2 for size in sizes)]
    mode = g.dice.pick(None, "nearest", "nearest", "linear", "linear", "linear")
    linear = None, "half_pixel", "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"
    nearest = (
        (None, None),
        ("asymmetric", "floor"),
        ("asymmetric", "floor"),
        ("half_pixel", "round_prefer_ceil"),
    )
    coordinates, rounding = (g.dice.pick(*linear), None) if mode == "linear" else g.dice.pick(*nearest)
    operands = unused, *g.dice.pick(by_scales, by_scales, by_sizes)
    return g.node(
        name, x, *operands, mode=mode, coordinate_transformation_mode=coordinates, nearest_mode=rounding
    )


@RECIPES.of("Upsample", 4, PLANES, [9])
def _upsample(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, floats(1, 1, *_pair(g, 2, 2, 4)), mode=g.dice.pick(None, "nearest", "linear"))


@RECIPES.of("GridSample", 12, PLANES, [18, 19])
def _grid_sample(g: Builder, x: Tensor, name: str) -> Tensor:
    shape = x.shape[0], *_pair(g, 4, 7, 8), 2
    return g.node(
        name,
        x,
        g.dice.uniform(shape, -1.1, 1.1) if g.dice.one_in(3) else g.input(shape, (-1, 1)),
        mode=g.dice.pick(None, "bilinear", "bilinear", "bilinear", "nearest"),
        padding_mode=g.dice.pick(None, "zeros", "zeros", "zeros", "zeros", "border"),
        align_corners=g.dice.pick(None, 0, 0, 1, 1),
    )


@RECIPES.of("DepthToSpace SpaceToDepth", 10, PLANES)
def _blocks(g: Builder, x: Tensor, name: str) -> Tensor:
    size, to_space = g.dice.pick(2, 2, 4), name == "DepthToSpace"
    require(not (x.shape[1] % size**2 if to_space else x.shape[2] % size or x.shape[3] % size))
    return g.node(name, x, blocksize=size, mode=g.dice.pick(None, "DCR", "CRD") if to_space else None)


@RECIPES.of("BatchNormalization", 16, (2, 3, 4, 4, 4, 4, 5))
def _batch_normalization(g: Builder, x: Tensor, name: str) -> Tensor:
    channels = x.shape[1]
    signs = np.sign(g.dice.uniform([channels], g.dice.pick(0, -0.3), 1))
    # A trained network has channels whose variance is small enough for epsilon to count.
    spread = np.float32(g.dice.pick(1, 1, 1 / 32))
    statistics = g.bias(channels), g.gains(channels) * spread * spread
    scale = g.gains(channels) * signs * spread
    return g.node(name, x, scale, g.bias(channels), *statistics, epsilon=g.dice.pick(None, 1e-5, 1e-3))


@RECIPES.of("InstanceNormalization", 8, (3, 4, 4, 4))
@RECIPES.of("GroupNormalization", 3, PLANES, [21])
def _plane_normalization(g: Builder, x: Tensor, name: str) -> Tensor:
    require(x.shape[-1] > 2)
    groups = g.dice.pick(1, 2 - x.shape[1] % 2) if name == "GroupNormalization" else None
    operands = g.gains(x.shape[1]), g.bias(x.shape[1])
    return g.node(name, x, *operands, num_groups=groups, epsilon=g.dice.pick(None, 1e-5, 1e-2), gives=x.shape)
