"""Rewrites of pools, means and resizes."""

import math

import numpy as np
import onnx_ir as ir

from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    opset_of,
    output_shape,
    static_shape,
    window,
)
from tidl_regress.offload.rules.pooling import MAX_PLANE
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.replacement import Replacement, evened, tiles

MAX_GAIN_ERROR = 0.005


@rewrite(exact=True)
def mean_as_pool(node: Node, config: Config) -> None:
    """Take the mean over height and width with GlobalAveragePool."""
    new = Replacement(node)
    new.shape(4)
    require({axis % 4 for axis in operand(node, "axes", 1)} == {2, 3}, "it is over other axes")
    mean = _plane_mean(new, new.x, has_matmul=config.release.since("10.0"))
    new.finish(mean if attribute(node, "keepdims", 1) else new.op("Flatten", mean))


@rewrite(exact=True)
def average_rows_first(node: Node, config: Config) -> None:
    """Average each row with MatMul, and pool the column that is left."""
    new = Replacement(node)
    new.shape(4)
    new.finish(_plane_mean(new, new.x, has_matmul=True))


@rewrite(exact=True)
def chain_max_pools(node: Node, config: Config) -> None:
    """Chain small MaxPools that together cover the same window."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    require(set(old.dilations) == {1}, "it is dilated")
    require(max(old.kernel) > 1, "its window is a single pixel")
    pooled = new.x
    if old.kernel == old.strides and not any(old.pads):
        for tile in tiles(*old.kernel):
            pooled = new.op("MaxPool", pooled, kernel_shape=tile, strides=tile)
    else:
        side, stride = old.kernel[0], old.strides[0]
        even, skipped = evened(old.pads, old.strides)
        pads = np.array(even)
        last = 3 if side % 2 else 2
        require(
            (old.kernel, old.strides) == ((side, side), (stride, stride))
            and (last, stride) in {(3, 1), (3, 2), (2, 2)},
            "no chain of 3x3 and 2x2 pools has its window",
        )
        for _ in range((side - last) // 2):
            pooled = new.op("MaxPool", pooled, kernel_shape=[3, 3], strides=[1, 1], pads=pads.clip(max=1))
            pads = (pads - 1).clip(min=0)
        require(pads.max() < last, "its pad is too wide for a chain")
        pooled = new.trimmed(new.windowed(pooled, kernel_shape=[last, last], pads=pads), skipped)
    new.finish(pooled)


@rewrite(exact=True)
def pad_both_sides(node: Node, config: Config) -> None:
    """Pad both sides alike, and slice off what that adds."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    require((old.strides, old.pads) == ((1, 1), (0, 0, 1, 1)), "another pad would shift its windows")
    require(not attribute(node, "count_include_pad"), "its mean counts the pad, and TIDL's may not")
    new.finish(new.trimmed(new.windowed(new.x, pads=[1, 1, 1, 1]), [1, 1]))


@rewrite(exact=True)
def pad_before_pool(node: Node, config: Config) -> None:
    """Move the pad into a Pad node."""
    new = Replacement(node)
    new.shape(4)
    require(not config.options.optimiser, "ONNX Runtime's optimiser would merge the Pad back")
    require(attribute(node, "count_include_pad"), "its mean leaves the pad out")
    top, left, bottom, right = window(node).pads
    padded = new.op("Pad", new.x, pads=[0, 0, top, left, 0, 0, bottom, right])
    # A window that `ceil_mode` adds would count the pad differently. Without it, `finish` sees another shape.
    new.finish(new.windowed(padded, pads=[0] * 4, ceil_mode=None))


@rewrite(exact=True)
def resize_then_thin(node: Node, config: Config) -> None:
    """Resize both axes by the larger scale, and thin the other out with 1x1 MaxPools."""
    new = Replacement(node)
    scales = [after / before for before, after in zip(new.shape(4), output_shape(node), strict=True)]
    require(
        scales[:2] == [1, 1] and all(math.log2(s).is_integer() and s >= 1 for s in scales),
        "its scales are not powers of 2",
    )
    require(_repeats_pixels(node), "it does not simply repeat each pixel")
    larger = max(scales)
    resized = repeated(new, new.x, [1, 1, larger, larger])
    new.finish(new.thinned(resized, *(round(larger / scale) for scale in scales[2:])))


@rewrite(exact=True)
def resize_before_broadcast(node: Node, config: Config) -> None:
    """Bring the smaller input to the full size with Resize."""
    new, full, operands = Replacement(node), output_shape(node), []
    for value in node.inputs:
        shape = static_shape(value)
        require(
            len(shape) == len(full) == 4 and shape[:2] == full[:2], "it broadcasts over more than the plane"
        )
        scales = [after / before for before, after in zip(shape, full, strict=True)]
        operands.append(value if shape == full else repeated(new, value, scales))
    new.finish(new.again(*operands))


def repeated(new: Replacement, value: ir.Value | None, scales: list[float]) -> ir.Value:
    """A nearest Resize by whole scales, in the form that the model's opset has."""
    factors, opset = np.array(scales, np.float32), opset_of(new.node)
    if opset < 11:
        return new.op("Resize" if opset == 10 else "Upsample", value, scales=factors, mode="nearest")
    floor = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return new.op("Resize", value, np.array([], np.float32), factors, mode="nearest", **floor)


def _repeats_pixels(resize: Node) -> bool:
    coordinates = attribute(resize, "coordinate_transformation_mode", "half_pixel")
    rounding = attribute(resize, "nearest_mode", "round_prefer_floor")
    is_centred = coordinates in {"half_pixel", "pytorch_half_pixel"} and rounding.startswith("round")
    is_floored = (coordinates, rounding) == ("asymmetric", "floor")
    return attribute(resize, "mode", "nearest") == "nearest" and (is_centred or is_floored)


def _plane_mean(new: Replacement, plane: ir.Value | None, *, has_matmul: bool) -> ir.Value:
    """MatMul takes over as much as GlobalAveragePool would refuse, or get wrong."""
    batch, channels, height, width = static_shape(plane)
    if has_matmul and not _pools_well(height * width):
        plane = new.op("MatMul", plane, new.floats(np.full((width, 1), 1 / width)))
        if not _pools_well(height):
            row = new.reshape(plane, (batch, channels, 1, height))
            return new.op("MatMul", row, new.floats(np.full((height, 1), 1 / height)))
    return new.op("GlobalAveragePool", plane)


def _pools_well(count: int) -> bool:
    """In fixed point the pool multiplies its sum by a whole number of 4096ths."""
    return count <= MAX_PLANE and abs(round(4096 / count) * count / 4096 - 1) <= MAX_GAIN_ERROR
