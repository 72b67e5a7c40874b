"""Convolutions, pools and resizes whose geometry TIDL refuses, written with geometries that it takes."""

import math
from functools import reduce
from itertools import product
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    input_shape,
    input_value,
    opset_of,
    output_shape,
    static_shape,
    variable_inputs,
    window,
)
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.layouts import along, shaped
from tidl_regress.rewrites.pooling import repeated
from tidl_regress.rewrites.replacement import Replacement, evened

LARGEST_KERNEL = 7


@rewrite(exact=True)
def as_one_row(node: Node, config: Config) -> None:
    """Give it a height of 1."""
    new, old = Replacement(node), window(node)
    batch, channels, width = new.shape(3)
    operands = [] if node.op_type.endswith("Pool") else [new.data(1)[:, :, None]]
    dilations = [1, *old.dilations] if "dilations" in node.attributes else None
    # A stride costs nothing along an axis of one row, and a Conv must have the same along both.
    strides = [old.strides[0] if node.op_type == "Conv" else 1, *old.strides]
    plane = {
        "kernel_shape": [1, *old.kernel],
        "pads": [0, old.pads[0], 0, old.pads[1]],
        "dilations": dilations,
    }
    result = new.windowed(
        new.reshape(new.x, (batch, channels, 1, width)), *operands, strides=strides, **plane
    )
    new.finish(new.reshape(result, output_shape(node)))


@rewrite(exact=True)
def halve_stride(node: Node, config: Config) -> None:
    """Convolve at stride 2, and take the rest of the stride in 1x1 MaxPools."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    require(max(old.strides) > 2 and not any(step % 2 for step in old.strides), "its stride is odd, or 2")
    new.finish(new.thinned(new.windowed(new.x, strides=[2, 2]), *(step // 2 for step in old.strides)))


@rewrite(exact=True)
def square_kernel(node: Node, config: Config) -> None:
    """Surround the kernel with zeros, to make it square and odd."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    side = max(3, *old.kernel) | 1
    require(
        side <= LARGEST_KERNEL and old.kernel != (side, side), "its kernel is too large, or has that shape"
    )
    margins = [((side - size + 1) // 2, (side - size) // 2) for size in old.kernel]
    grown = [old.pads[2 * end + at] + margins[at][end] * old.dilations[at] for end in (0, 1) for at in (0, 1)]
    pads, skipped = evened(grown, old.strides)
    weights = np.pad(new.data(1), [(0, 0), (0, 0), *margins])
    new.finish(new.trimmed(new.windowed(new.x, weights, kernel_shape=[side, side], pads=pads), skipped))


@rewrite(exact=True)
def split_kernel(node: Node, config: Config) -> None:
    """Cut the kernel into parts of at most 7x7, and add their results."""
    new, old = Replacement(node), window(node)
    new.shape(4)
    require(max(old.kernel) > LARGEST_KERNEL and old.dilations == (1, 1), "its kernel is small, or dilated")
    counts = [math.ceil(size / LARGEST_KERNEL) for size in old.kernel]
    sides = [math.ceil(size / count) | 1 for size, count in zip(old.kernel, counts, strict=True)]
    spare = [side * count - size for side, count, size in zip(sides, counts, old.kernel, strict=True)]
    weights = np.pad(new.data(1), [(0, 0), (0, 0), (0, spare[0]), (0, spare[1])])
    top, left, bottom, right = old.pads
    padded = new.op("Pad", new.x, pads=[0, 0, top, left, 0, 0, bottom + spare[0], right + spare[1]])
    spans = [(output_shape(node)[2 + at] - 1) * old.strides[at] + sides[at] for at in (0, 1)]
    parts: list[ir.Value] = []
    for row, column in product(*(range(0, sides[at] * counts[at], sides[at]) for at in (0, 1))):
        taps = weights[:, :, row : row + sides[0], column : column + sides[1]].copy()
        bias = None if parts else input_value(node, 2)
        cut = new.trimmed(padded, [row, column], spans)
        parts.append(new.windowed(cut, taps, bias, kernel_shape=sides, pads=[0] * 4))
    new.finish(reduce(lambda a, b: new.op("Add", a, b), parts))


@rewrite(exact=True)
def deconv_as_conv(node: Node, config: Config) -> None:
    """Put zeros between the pixels with Resize and Mul, and convolve with the flipped kernel."""
    new, old = Replacement(node), window(node)
    sizes, weights = new.shape(4)[2:], new.data(1)
    is_stated = attribute(node, "output_shape") is None and attribute(node, "auto_pad", "NOTSET") == "NOTSET"
    require(is_stated, "its pads are not spelt out")
    spread = new.x
    if old.strides != (1, 1):
        spread = repeated(new, new.x, [1, 1, *old.strides])
        mask = np.zeros((1, 1, *static_shape(spread)[2:]))
        mask[..., :: old.strides[0], :: old.strides[1]] = 1
        spread = new.op("Mul", spread, new.floats(mask))
    starts = [(old.kernel[at] - 1) * old.dilations[at] - old.pads[at] for at in (0, 1)]
    ends = [output_shape(node)[2 + at] + old.pads[at] - sizes[at] * old.strides[at] for at in (0, 1)]
    require(min(starts) >= 0, "its pads are wider than its kernel")
    pads, skipped = evened([*starts, *ends], [1, 1])
    by_group = weights.reshape(old.group, -1, *weights.shape[1:]).swapaxes(1, 2)
    flipped = by_group.reshape(-1, *by_group.shape[2:])[..., ::-1, ::-1].copy()
    geometry = {"kernel_shape": old.kernel, "dilations": old.dilations, "group": old.group, "pads": pads}
    new.finish(new.trimmed(new.op("Conv", spread, flipped, input_value(node, 2), **geometry), skipped))


@rewrite(exact=True)
def plane_by_matrices(node: Node, config: Config) -> None:
    """Work along the width and then the height, each with a MatMul by a constant."""
    new = Replacement(node)
    before, after = new.shape(4), output_shape(node)
    require(len(variable_inputs(node)) == 1 and before[:2] == after[:2], "it changes more than the plane")
    result = new.x
    for axis in (3, 2):
        matrix = _response(new, axis)
        if not np.array_equal(matrix, np.eye(before[axis])):
            result = along(new, result, axis, matrix)
    new.finish(new.reshape(result, after) if result is new.x else shaped(new, result, after))


def _response(new: Replacement, axis: int) -> Array:
    """What a linear node makes of each place along one axis. ONNX Runtime knows every mode."""
    node, size = new.node, input_shape(new.node)[axis]
    require(attribute(node, "coordinate_transformation_mode") != "tf_crop_and_resize", "it crops")
    if node.op_type == "AveragePool":
        old, at = window(node), axis - 2
        line = {"kernel_shape": [1, old.kernel[at]], "strides": [1, old.strides[at]], "auto_pad": None}
        line |= {"pads": [0, old.pads[at], 0, old.pads[at + 2]], "dilations": None}
        require(old.dilations == (1, 1), "it is dilated")
        operands: list[Array | None] = []
    else:
        line, scales = {"axes": None}, constant(node, 1 if len(node.inputs) == 2 else 2)
        require(opset_of(node) >= 9, "its opset is too old")
        if scales is not None and scales.size:
            axes = [each % 4 for each in attribute(node, "axes", range(4))]
            operands = [np.array([1, 1, 1, dict(zip(axes, scales, strict=True)).get(axis, 1)], np.float32)]
        else:
            operands = [np.array([], np.float32), np.array([1, size, 1, output_shape(node)[axis]])]
        operands = [np.array([], np.float32), *operands] if opset_of(node) >= 11 else operands
    stated = {name: attribute(node, name) for name in node.attributes} | line
    data = {
        f"c{at}": each for at, each in enumerate([np.eye(size, dtype=np.float32)[None, :, None], *operands])
    }
    settings: dict[str, Any] = {name: value for name, value in stated.items() if value is not None}
    graph = onnx.GraphProto(name="line", output=[onnx.ValueInfoProto(name="y")])
    graph.node.append(onnx.helper.make_node(node.op_type, list(data), ["y"], **settings))
    graph.initializer.extend(
        onnx.numpy_helper.from_array(np.asarray(each), name) for name, each in data.items()
    )
    imports = [onnx.helper.make_opsetid("", min(opset_of(node), 19))]
    try:
        return run_on_cpu(onnx.helper.make_model(graph, opset_imports=imports, ir_version=7), [{}])[0]["y"][
            0, :, 0
        ]
    except Exception:  # ONNX Runtime's errors share no base class
        raise CannotRewrite("it cannot be run along one axis") from None
