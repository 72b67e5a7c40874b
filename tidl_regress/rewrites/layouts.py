"""Operators that move data, written with Reshape, Transpose, Slice and Concat."""

import math
from collections.abc import Sequence

import numpy as np
import onnx_ir as ir

from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    input_shape,
    input_value,
    output_shape,
    static_shape,
    variable_inputs,
)
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.replacement import Operand, Replacement

MAX_PARTS = 16
"""Of a Concat that a rewrite makes."""
MAX_MATRIX = 2**24
"""The elements of a matrix that only picks."""


@rewrite(exact=True)
def plain_reshape(node: Node, config: Config) -> None:
    """Write it as a Reshape with every size spelt out."""
    new = Replacement(node)
    require(math.prod(input_shape(node)) == math.prod(output_shape(node)), "it changes the count of values")
    new.finish(new.reshape(new.x, output_shape(node)))


@rewrite(exact=True)
def bypass(node: Node, config: Config) -> None:
    """Remove the node, which changes nothing."""
    source, result, graph = node.inputs[0], node.outputs[0], node.graph
    assert source is not None
    assert graph is not None
    require(source.dtype and source.dtype == result.dtype, "it changes the type")
    if result.is_graph_output():
        maker = source.producer()
        if maker is None or source.is_graph_output():
            raise CannotRewrite("it copies an input or an output of the model")
        maker.name = maker.name or maker.outputs[0].name
        result.replace_all_uses_with(source, replace_graph_outputs=True)
        source.name, source.shape = result.name, result.shape
    else:
        result.replace_all_uses_with(source)
    graph.remove(node, safe=True)


@rewrite(exact=True)
def one_axis_at_a_time(node: Node, config: Config) -> None:
    """Slice one axis at a time."""
    new, shape = Replacement(node), input_shape(node)
    result = new.x
    for axis, picked in _slices(node).items():
        if picked != range(shape[axis]):
            require(picked.step > 0, "it steps backwards")
            bounds = {"starts": [picked.start], "ends": [picked.stop], "axes": [axis]}
            result = new.op("Slice", result, **bounds, steps=[picked.step] if picked.step > 1 else None)
    new.finish(new.reshape(result, shape) if result is new.x else result)


@rewrite(exact=True)
def pick_by_slices(node: Node, config: Config) -> None:
    """Slice out the parts that it picks, and join them."""
    new = Replacement(node)
    result = new.x
    for axis, indices in _picks(new).items():
        result = _sliced(new, result, axis, indices)
    new.finish(
        new.reshape(result, output_shape(node))
        if result is new.x
        else shaped(new, result, output_shape(node))
    )


@rewrite(exact=True)
def pick_by_matmul(node: Node, config: Config) -> None:
    """Pick with a MatMul by a matrix of zeros and ones."""
    new, shape = Replacement(node), input_shape(node)
    result = new.x
    for axis, indices in _picks(new).items():
        require(shape[axis] * len(indices) <= MAX_MATRIX, "its matrix would be too large")
        result = along(new, result, axis, np.arange(shape[axis])[:, None] == np.array(indices))
    require(result is not new.x, "it picks everything")
    new.finish(shaped(new, result, output_shape(node)))


@rewrite(exact=True)
def as_plain_gather(node: Node, config: Config) -> None:
    """Write it as a Gather along one axis."""
    new, shape = Replacement(node), input_shape(node)
    indices, axis = new.data(1), attribute(node, "axis", 0) % len(shape)
    if node.op_type == "GatherND":
        require(not attribute(node, "batch_dims"), "it has batch axes")
        outer, leading = 1, shape[: indices.shape[-1]]
        places = np.ravel_multi_index(tuple(np.moveaxis(indices, -1, 0)), leading, "wrap")
    else:
        grid = list(np.indices(indices.shape))
        grid[axis] = indices
        outer, leading, places = 1, shape, np.ravel_multi_index(grid, shape, "wrap")
        lines = np.moveaxis(indices, axis, -1).reshape(-1, indices.shape[axis])
        if len(lines) * shape[axis] == math.prod(shape) and (lines == lines[0]).all():
            outer, leading, places = math.prod(shape[:axis]), shape[axis : axis + 1], lines[0]
    rows = shaped(new, new.x, (1, outer, math.prod(leading), math.prod(shape) // outer // math.prod(leading)))
    new.finish(new.reshape(new.op("Gather", rows, np.ravel(places), axis=2), output_shape(node)))


@rewrite(exact=True)
def expand_by_adding(node: Node, config: Config) -> None:
    """Add zeros of the full size."""
    new, shape, full = Replacement(node), input_shape(node), output_shape(node)
    sizes = zip(shape[::-1], full[::-1], strict=False)
    require(all(small in {1, large} for small, large in sizes), "it does more than repeat single values")
    require(attribute(node, "coordinate_transformation_mode") != "tf_crop_and_resize", "it crops")
    new.finish(new.op("Add", new.x, new.floats(np.zeros(full))))


@rewrite(exact=True)
def pad_by_concat(node: Node, config: Config) -> None:
    """Join constants to it."""
    new = Replacement(node)
    require(attribute(node, "mode", "constant") == "constant", "it does not pad with a constant")
    given, result = attribute(node, "value", constant(node, 2)), new.x
    for axis, (before, after) in _pads(node).items():
        for count, place in ((before, 1), (after, -1)):
            if count:
                sizes = [count if at == axis else size for at, size in enumerate(static_shape(result))]
                fill = new.floats(np.full(sizes, 0 if given is None else np.ravel(given)[0]))
                result = new.op("Concat", *(fill, result)[::place], axis=axis)
    require(result is not new.x, "it pads nothing")
    new.finish(result)


@rewrite(exact=True)
def join_as_rows(node: Node, config: Config) -> None:
    """Reshape so that the axis is the height, join along that, and reshape back."""
    new, full = Replacement(node), output_shape(node)
    axis = attribute(node, "axis") % len(full)
    outer, inner = math.prod(full[:axis]), math.prod(full[axis + 1 :])
    require(all(map(static_shape, node.inputs)), "its shapes are not known")
    parts = [shaped(new, part, (1, outer, static_shape(part)[axis], inner)) for part in node.inputs]
    new.finish(new.reshape(new.op("Concat", *parts, axis=2), full))


@rewrite(exact=True)
def join_in_turn(node: Node, config: Config) -> None:
    """Join its inputs one at a time."""
    new, parts = Replacement(node), list(node.inputs)
    require(len(parts) > 2 and variable_inputs(node), "it has too few inputs that vary")
    first, axis = parts.index(variable_inputs(node)[0]), attribute(node, "axis")
    result = variable_inputs(node)[0]
    for part in reversed(parts[:first]):
        result = new.op("Concat", part, result, axis=axis)
    for part in parts[first + 1 :]:
        result = new.op("Concat", result, part, axis=axis)
    new.finish(result)


@rewrite(exact=True)
def shuffle_by_transposes(node: Node, config: Config) -> None:
    """Move the data with Transposes of four axes."""
    new, shape = Replacement(node), input_shape(node)
    if node.op_type == "Transpose":
        split, order = shape, attribute(node, "perm", range(len(shape))[::-1])
    else:
        (batch, channels, height, width), block = new.shape(4), attribute(node, "blocksize")
        if node.op_type == "SpaceToDepth":
            split, order = (
                (batch, channels, height // block, block, width // block, block),
                (0, 3, 5, 1, 2, 4),
            )
        elif attribute(node, "mode", "DCR") == "DCR":
            split, order = (batch, block, block, channels // block**2, height, width), (0, 3, 4, 1, 5, 2)
        else:
            split, order = (batch, channels // block**2, block, block, height, width), (0, 1, 4, 2, 5, 3)
    wanted = [axis for axis in order if split[axis] > 1]
    now, result = sorted(wanted), new.x
    for place in range(len(wanted)):
        start = end = now.index(wanted[place])
        while end < len(now) and now[end] == wanted[place + end - start]:
            end += 1
        if start > place:
            groups = now[:place], now[place:start], now[start:end], now[end:]
            sizes = [math.prod(split[axis] for axis in group) for group in groups]
            if groups[3]:
                result = new.op("Transpose", shaped(new, result, sizes), perm=[0, 2, 1, 3])
            else:
                result = new.op("Transpose", shaped(new, result, (1, *sizes[:3])), perm=[0, 1, 3, 2])
            now = groups[0] + groups[2] + groups[1] + groups[3]
    new.finish(new.reshape(result, output_shape(node)))


def shaped(new: Replacement, value: ir.Value | None, shape: Sequence[int]) -> ir.Value:
    """With no node where it has that shape already, or is a constant."""
    assert value is not None
    if static_shape(value) == tuple(shape):
        return value
    if value.const_value is not None:
        return new.constant(value.const_value.numpy().reshape(shape))
    return new.reshape(value, shape)


def permuted(new: Replacement, value: ir.Value | None, order: Sequence[int]) -> ir.Value:
    """With a Transpose only where data moves at run time."""
    assert value is not None
    shape = static_shape(value)
    require(len(shape) == len(order), "its shapes are not known")
    if (moved := [axis for axis in order if shape[axis] > 1]) == sorted(moved):
        return shaped(new, value, [shape[axis] for axis in order])
    if value.const_value is not None:
        return new.constant(value.const_value.numpy().transpose(order).copy())
    return new.op("Transpose", value, perm=list(order))


def along(new: Replacement, value: ir.Value, axis: int, matrix: Operand) -> ir.Value:
    """Each line along the axis, multiplied by a matrix."""
    order = list(range(len(static_shape(value))))
    order[axis], order[-1] = order[-1], order[axis]
    return permuted(new, new.op("MatMul", permuted(new, value, order), new.floats(matrix)), order)


def _slices(node: Node) -> dict[int, range]:
    shape, starts = input_shape(node), operand(node, "starts", 1)
    require(len(variable_inputs(node)) == 1, "its bounds vary")
    axes, steps = (
        operand(node, "axes", 3) or range(len(starts)),
        operand(node, "steps", 4) or [1] * len(starts),
    )
    bounds = zip(axes, starts, operand(node, "ends", 2), steps, strict=True)
    return {axis % len(shape): range(shape[axis])[start:end:step] for axis, start, end, step in bounds}


def _pads(node: Node) -> dict[int, tuple[int, int]]:
    rank, pads = len(input_shape(node)), operand(node, "pads", 1)
    require(len(variable_inputs(node)) == 1 and pads and min(pads) >= 0, "its pads vary, or it crops")
    axes = operand(node, "axes", 3) if input_value(node, 3) else range(rank)
    return {axis % rank: (pads[at], pads[at + len(axes)]) for at, axis in enumerate(axes)}


def _picks(new: Replacement) -> dict[int, list[int]]:
    """For each axis that changes, the places along it that the result is read from."""
    node, shape = new.node, input_shape(new.node)
    picks: dict[int, Sequence[int] | np.ndarray]
    if node.op_type == "Slice":
        picks = {**_slices(node)}
    elif node.op_type == "Gather":
        axis = attribute(node, "axis", 0) % len(shape)
        picks = {axis: new.data(1).ravel() % shape[axis]}
    elif node.op_type == "Pad":
        mode = attribute(node, "mode", "constant")
        require(mode != "constant", "it pads with a constant")
        picks = {axis: np.pad(np.arange(shape[axis]), pads, mode) for axis, pads in _pads(node).items()}
    else:  # Tile and Expand
        require(len(shape) == len(output_shape(node)), "it adds axes")
        picks = {axis: np.arange(size) % shape[axis] for axis, size in enumerate(output_shape(node))}
    listed = {axis: [*map(int, indices)] for axis, indices in picks.items()}
    return {axis: indices for axis, indices in listed.items() if indices != [*range(shape[axis])]}


def _sliced(new: Replacement, value: ir.Value, axis: int, indices: list[int]) -> ir.Value:
    shape = static_shape(value)
    step = indices[1] - indices[0] if len(indices) > 2 else 1
    if step > 1 and indices == [*range(indices[0] % step, shape[axis], step)] and not shape[axis] % step:
        # Every so many: fold the step into an axis of its own, and cut that.
        inner, start = math.prod(shape[axis + 1 :]), indices[0]
        rows = new.reshape(value, (1, 1, math.prod(shape) // (step * inner), step * inner))
        cut = new.op("Slice", rows, starts=[start * inner], ends=[(start + 1) * inner], axes=[3])
        return new.reshape(cut, (*shape[:axis], len(indices), *shape[axis + 1 :]))
    runs = np.split(indices, np.flatnonzero(np.diff(indices) != 1) + 1)
    require(len(runs) <= MAX_PARTS, "it picks too many separate parts")
    parts = [
        value
        if len(run) == shape[axis]
        else new.op("Slice", value, starts=run[:1], ends=run[-1:] + 1, axes=[axis])
        for run in runs
    ]
    return parts[0] if len(parts) == 1 else new.op("Concat", *parts, axis=axis)
