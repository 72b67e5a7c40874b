"""Rewrites of the nodes that only move data."""

import math
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
import onnx_ir as ir

from tidl_regress.graphs.extents import operand, single_cut
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    input_shape,
    input_value,
    output_shape,
    static_shape,
    window,
)
from tidl_regress.offload.layer import MAX_INPUTS
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.leaf_copy import identity_kernel
from tidl_regress.rewrites.replacement import Replacement, fresh_name, insert_after, new_constant

MAX_PAD_VALUE = 256
"""Adding more would leave the data too few steps in fixed point."""


@rewrite(exact=True)
def remove_no_op(node: Node, config: Config) -> None:
    """Remove the node, whose output is its input."""
    new, result = Replacement(node), node.outputs[0]
    require(len(node.outputs) == 1 and output_shape(node) == input_shape(node), "it does change its input")
    is_pool = node.op_type in {"AveragePool", "MaxPool"}
    require(is_pool and set(window(node).kernel) == {1} and not any(window(node).pads), "it is no 1x1 pool")
    if result.is_graph_output():
        new.finish(new.op("Identity", new.x))
    elif node.graph is not None:
        result.replace_all_uses_with(new.x)
        node.graph.remove(node, safe=True)


@rewrite(exact=True)
def plain_pad(node: Node, config: Config) -> None:
    """Pad one image with zeros on every axis spelt out, folding in the batch and adding the value after.

    The value is a constant of the full size. TIDL's importer folds a scalar into a Conv after it, wrongly.
    """
    new, shape = Replacement(node), input_shape(node)
    require(attribute(node, "mode", "constant") == "constant", "it does not pad with a constant")
    require(
        all(input_value(node, i) is None or constant(node, i) is not None for i in (1, 2, 3)), "its pads vary"
    )
    pads = np.zeros((2, len(shape)), np.int64)
    pads[:, list(operand(node, "axes", 3) or range(len(shape)))] = np.reshape(
        operand(node, "pads", 1), (2, -1)
    )
    given = attribute(node, "value", constant(node, 2))
    value = 0 if given is None else np.ravel(given)[0]
    require(abs(value) <= MAX_PAD_VALUE, "its value is too large to add")
    if math.prod(shape[:-3]) > 1 and not pads[:, :-2].any():
        planes = new.reshape(new.x, (1, math.prod(shape[:-2]), *shape[-2:]))
        padded = new.op("Pad", planes, pads=np.pad(pads[:, -2:], [(0, 0), (2, 0)]).ravel())
        padded = new.reshape(padded, output_shape(node))
    else:
        padded = new.op("Pad", new.x, pads=pads.ravel())
    if value:
        require(pads.min() >= 0, "it crops too")
        border = np.pad(new.floats(np.zeros(shape)), pads.T, constant_values=value)
        padded = new.op("Add", padded, border)
    new.finish(padded)


@rewrite(exact=True)
def plain_bounds(node: Node, config: Config) -> None:
    """Count the bounds from the front, and keep them within the axis."""
    new, cut = Replacement(node), single_cut(node)
    if cut is None:
        raise CannotRewrite("it does not cut one axis at constant bounds")
    start, end, _ = slice(cut.start, cut.end).indices(cut.size)
    axes = list(operand(node, "axes", 3) or [0])
    steps = list(operand(node, "steps", 4)) or None
    new.finish(new.op("Slice", new.x, starts=[start], ends=[end], axes=axes, steps=steps))


@rewrite(exact=True)
def step_by_pool(node: Node, config: Config) -> None:
    """Slice at step 1, and take the step in 1x1 MaxPools."""
    new = Replacement(node)
    shape, starts = new.shape(4), new.data(1).tolist()
    axes = [axis % 4 for axis in operand(node, "axes", 3) or range(len(starts))]
    cut, strides = new.x, [1, 1]
    for axis, *bounds in zip(axes, starts, new.data(2).tolist(), new.data(4).tolist(), strict=True):
        start, end, step = slice(*bounds).indices(shape[axis])
        require(step == 1 or (step > 1 and axis >= 2), "it steps backwards, or along batch or channels")
        if (start, end) != (0, shape[axis]):
            cut = new.op("Slice", cut, starts=[start], ends=[end], axes=[axis])
        if step > 1:
            strides[axis - 2] = step
    require(strides != [1, 1], "it has no step")
    new.finish(new.thinned(cut, *strides))


@rewrite(exact=True)
def copy_for_outside(node: Node, config: Config) -> None:
    """Make what leaves the subgraph a copy, from a depthwise convolution with identity weights."""
    graph = node.graph
    assert graph is not None
    denied = config.options.denied_types
    outside = {value: [use for use in value.uses() if use.node.op_type in denied] for value in node.outputs}
    leaving = [value for value, uses in outside.items() if uses or value.is_graph_output()]
    is_image = all(len(static_shape(value)) == 4 and value.dtype == ir.DataType.FLOAT for value in leaving)
    require(is_image, "its output is not a float tensor with 4 axes")
    for value in leaving:
        channels = static_shape(value)[1]
        weights = new_constant(fresh_name(graph, "identity"), identity_kernel(channels))
        graph.register_initializer(weights)
        geometry: dict[str, Any] = {"group": channels, "kernel_shape": [3, 3], "pads": [1, 1, 1, 1]}
        copy = ir.node("Conv", [value, weights], geometry, name=fresh_name(graph, "copy"))
        insert_after(value, copy)
        for reader, index in outside[value]:
            reader.replace_input_with(index, copy.outputs[0])


@rewrite(exact=True)
def swap_plane_then_reshape(node: Node, config: Config) -> None:
    """Swap the last two axes, and move the single channel with Reshape."""
    new, shape = Replacement(node), input_shape(node)
    require(len(shape) >= 3 and shape[-3] == 1, "it has more than one channel")
    *leading, rows, columns = range(len(shape))
    order = attribute(node, "perm", range(len(shape))[::-1])
    swapped = [axis for axis in (*leading, columns, rows) if shape[axis] > 1]
    require([axis for axis in order if shape[axis] > 1] == swapped, "it moves other axes too")
    new.finish(new.reshape(new.op("Transpose", new.x, perm=[*leading, columns, rows]), output_shape(node)))


@rewrite(exact=True)
def concat_in_groups(node: Node, config: Config) -> None:
    """Join the tensors in groups that fit a layer, and then join the groups."""
    new, parts, axis = Replacement(node), list(node.inputs), attribute(node, "axis")
    while len(parts) > MAX_INPUTS:
        parts[:MAX_INPUTS] = [new.op("Concat", *parts[:MAX_INPUTS], axis=axis)]
    new.finish(new.op("Concat", *parts, axis=axis))


@rewrite(exact=True)
def split_as_slices(node: Node, config: Config) -> None:
    """Take each part with a Slice."""
    new, axis = Replacement(node), attribute(node, "axis", 0)
    require(all(map(static_shape, node.outputs)), "its shapes are not known")
    cuts = pairwise(accumulate((static_shape(part)[axis] for part in node.outputs), initial=0))
    new.finish(*(new.op("Slice", new.x, starts=[start], ends=[end], axes=[axis]) for start, end in cuts))
