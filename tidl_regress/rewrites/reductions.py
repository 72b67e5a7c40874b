"""Reductions and products over any axes, brought to the axes that TIDL works along."""

import math

import numpy as np
import onnx_ir as ir

from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    input_shape,
    output_shape,
    static_shape,
    variable_inputs,
)
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.layouts import permuted, shaped
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def sum_by_matmul(node: Node, config: Config) -> None:
    """Bring the axes to the end, and sum them with MatMul."""
    new, shape = Replacement(node), input_shape(node)
    axes = _reduced_axes(node)
    length = math.prod(shape[axis] for axis in axes)
    x = new.op("Mul", new.x, new.x) if node.op_type in {"ReduceL2", "ReduceSumSquare"} else new.x
    x = new.op("Abs", x) if node.op_type == "ReduceL1" else x
    rows = shaped(
        new, permuted(new, x, [*_others(axes, shape), *axes]), (1, math.prod(shape) // length, length)
    )
    weight = 1 / length if node.op_type in {"ReduceMean", "GlobalAveragePool"} else 1
    total = shaped(new, new.op("MatMul", rows, new.floats(np.full((length, 1), weight))), output_shape(node))
    new.finish(new.op("Sqrt", total) if node.op_type == "ReduceL2" else total)


@rewrite(exact=True)
def extreme_along_height(node: Node, config: Config) -> None:
    """Reshape so that the axes are the height, and reduce that."""
    new = Replacement(node)
    op_type = "ReduceMin" if node.op_type == "ReduceMin" else "ReduceMax"
    new.finish(shaped(new, new.op(op_type, _as_height(new), axes=[2], keepdims=1), output_shape(node)))


@rewrite(exact=True)
def extreme_by_pools(node: Node, config: Config) -> None:
    """Reshape so that the axes are the height, and halve that with MaxPool until one row is left."""
    new, is_least = Replacement(node), node.op_type == "ReduceMin"
    rows = _as_height(new)
    rows = new.op("Mul", rows, new.floats(-1)) if is_least else rows
    while (count := static_shape(rows)[2]) > 1:
        if count % 2 and count % 3:
            rows = new.op("Concat", rows, new.op("Slice", rows, starts=[0], ends=[1], axes=[2]), axis=2)
        tile = [3 if count % 2 and not count % 3 else 2, 1]
        rows = new.op("MaxPool", rows, kernel_shape=tile, strides=tile)
    rows = new.op("Mul", rows, new.floats(-1)) if is_least else rows
    new.finish(new.reshape(rows, output_shape(node)))


@rewrite(exact=True)
def index_along_channels(node: Node, config: Config) -> None:
    """Reshape so that the axis is the channels, and take ArgMax along those."""
    new, shape = Replacement(node), input_shape(node)
    axis = attribute(node, "axis", 0) % len(shape)
    x = new.op("Mul", new.x, new.floats(-1)) if node.op_type == "ArgMin" else new.x
    if len(shape) != 4 or axis != 1:
        x = permuted(new, x, [axis, *_others([axis], shape)])
        x = new.reshape(x, (1, shape[axis], 1, math.prod(shape) // shape[axis]))
    last = attribute(node, "select_last_index")
    new.finish(
        shaped(new, new.op("ArgMax", x, axis=1, keepdims=1, select_last_index=last), output_shape(node))
    )


@rewrite(exact=True)
def plain_matrices(node: Node, config: Config) -> None:
    """Make a vector a column, and merge the leading axes into one."""
    new, a, b = Replacement(node), input_shape(node), input_shape(node, 1)
    if len(b) == 1:
        left, right = new.x, shaped(new, node.inputs[1], (*b, 1))
    else:
        require(len(a) > 3 and (len(b) == 2 or a[:-2] == b[:-2]), "it broadcasts its leading axes")
        count = math.prod(a[:-2])
        left = shaped(new, new.x, (1, count, *a[-2:]))
        right = shaped(new, node.inputs[1], b if len(b) == 2 else (1, count, *b[-2:]))
    new.finish(shaped(new, new.op("MatMul", left, right), output_shape(node)))


@rewrite(exact=True)
def einsum_as_matmul(node: Node, config: Config) -> None:
    """Write it with Transpose and MatMul."""
    new = Replacement(node)
    given, arrow, result = attribute(node, "equation").replace(" ", "").partition("->")
    terms = given.split(",")
    is_plain = arrow and len(terms) == 2 and all(len({*each}) == len(each) for each in terms)
    require(is_plain and "." not in given, "it is not a plain product of two tensors")
    (a, left), (b, right) = sorted(
        zip(terms, node.inputs, strict=True), key=lambda each: _is_constant(each[1])
    )
    sizes = dict(zip(a + b, static_shape(left) + static_shape(right), strict=False))
    require(len(sizes) == len({*a, *b}) and {*a} ^ {*b} <= {*result}, "it sums one tensor by itself")
    batch, summed = ([each for each in a if each in b and (each in result) == kept] for kept in (True, False))
    rows, columns = [each for each in a if each not in b], [each for each in b if each not in a]

    def matrices(value: ir.Value | None, letters: str, *groups: list[str]) -> ir.Value:
        turned = permuted(new, value, [letters.index(each) for group in groups for each in group])
        return shaped(new, turned, (1, *(math.prod(map(sizes.__getitem__, group)) for group in groups)))

    product = new.op(
        "MatMul", matrices(left, a, batch, rows, summed), matrices(right, b, batch, summed, columns)
    )
    order = batch + rows + columns
    new.finish(
        permuted(new, shaped(new, product, [sizes[each] for each in order]), [*map(order.index, result)])
    )


def _is_constant(value: ir.Value | None) -> bool:
    return value is not None and value.const_value is not None


def _reduced_axes(node: Node) -> list[int]:
    rank = len(input_shape(node))
    if node.op_type.startswith("Global"):
        return list(range(2, rank))
    require(len(variable_inputs(node)) == 1, "its axes vary")
    axes = sorted({axis % rank for axis in operand(node, "axes", 1)})
    require(axes or not attribute(node, "noop_with_empty_axes"), "it reduces nothing")
    return axes or list(range(rank))


def _others(axes: list[int], shape: tuple[int, ...]) -> list[int]:
    return [axis for axis in range(len(shape)) if axis not in axes]


def _as_height(new: Replacement) -> ir.Value:
    shape, axes = input_shape(new.node), _reduced_axes(new.node)
    before = [axis for axis in _others(axes, shape) if axis < axes[-1]]
    groups = before, axes, range(axes[-1] + 1, len(shape))
    turned = permuted(new, new.x, [axis for group in groups for axis in group])
    return shaped(new, turned, (1, *(math.prod(shape[axis] for axis in group) for group in groups)))
