"""Writes an operation with other nodes, or other operands, which TIDL's importer gets right."""

import math

import numpy as np
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.extents import operand, single_cut
from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    input_shape,
    input_value,
    opset_of,
    output_shape,
    producer,
    static_shape,
)
from tidl_regress.graphs.products import swaps_last_two, transposed_product
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def negate_then_add(node: Node, config: Config) -> None:
    """Write `constant - x` as `x * -1 + constant`."""
    new = Replacement(node)
    new.finish(new.op("Add", new.op("Mul", node.inputs[1], new.floats(-1)), new.x))


@rewrite(exact=True)
def multiply_by_inverse(node: Node, config: Config) -> None:
    """Write `constant / x` as `x ** -1 * constant`."""
    new = Replacement(node, main=1)
    new.finish(new.op("Mul", new.op("Pow", new.x, new.floats(-1)), node.inputs[0]))


@rewrite(exact=True)
def flatten_scalar(node: Node, config: Config) -> None:
    """Give the one-element constant a single axis."""
    new, data = Replacement(node), [constant(node, at) for at in range(len(node.inputs))]
    pairs = zip(node.inputs, data, strict=True)
    new.finish(new.again(*(v if each is None or each.size > 1 else each.ravel() for v, each in pairs)))


@rewrite(exact=True)
def add_zero_bias(node: Node, config: Config) -> None:
    """Give it a bias of zeros."""
    new = Replacement(node)
    require(input_value(node, 2) is None, "it has a bias")
    new.finish(new.again(new.x, node.inputs[1], new.floats(np.zeros(output_shape(node)[1]))))


@rewrite(exact=True)
def resize_by_matmul(node: Node, config: Config) -> None:
    """Interpolate the width and then the height, each with a MatMul by a constant."""
    new, mode = Replacement(node), attribute(node, "coordinate_transformation_mode", "half_pixel")
    before, after = new.shape(4), output_shape(node)
    require(
        opset_of(node) >= 11 and attribute(node, "mode") == "linear", "it is not linear, from opset 11 on"
    )
    require(mode in {"half_pixel", "pytorch_half_pixel", "asymmetric"}, f"it does not cover {mode}")
    is_whole = all(large % small == 0 for small, large in zip(before, after, strict=True))
    require(is_whole and before[:2] == after[:2], "it does not enlarge the plane by whole factors")
    result = new.x
    for axis in (3, 2):
        product = new.op("MatMul", result, new.floats(_interpolation(before[axis], after[axis], mode)))
        result = new.op("Transpose", product, perm=[0, 1, 3, 2])
    new.finish(result)


@rewrite(exact=True)
def cut_as_rows(node: Node, config: Config) -> None:
    """Reshape so that the axis is the height, slice that, and reshape back."""
    new, shape = Replacement(node), input_shape(node)
    if node.op_type == "Split":
        axis, start = attribute(node, "axis", 0) % len(shape), 0
    elif cut := single_cut(node):
        axis = (operand(node, "axes", 3) or (0,))[0] % len(shape)
        start = slice(cut.start, cut.end).indices(cut.size)[0]
    else:
        raise CannotRewrite("it does not cut one axis at constant bounds")
    rows = new.reshape(new.x, (1, math.prod(shape[:axis]), shape[axis], math.prod(shape[axis + 1 :])))
    parts = []
    for part in map(static_shape, node.outputs):
        require(part, "its shapes are not known")
        parts.append(
            new.reshape(new.op("Slice", rows, starts=[start], ends=[start + part[axis]], axes=[2]), part)
        )
        start += part[axis]
    new.finish(*parts)


@rewrite(exact=True)
def compose_transposes(node: Node, config: Config) -> None:
    """Transpose the input of the Transpose before it, in one step."""
    new, first = Replacement(node), producer(node, op_type="Transpose")
    if first is None:
        raise CannotRewrite("no Transpose comes before it")
    backwards = range(len(input_shape(node)))[::-1]
    order = [attribute(first, "perm", backwards)[axis] for axis in attribute(node, "perm", backwards)]
    new.finish(new.op("Transpose", first.inputs[0], perm=order))


@rewrite(exact=True)
def swap_factors(node: Node, config: Config) -> None:
    """Write the transposed product of A and B as the product of the transposes of B and A."""
    new, product = Replacement(node), transposed_product(node)
    if product is None or min(len(input_shape(product, at)) for at in (0, 1)) < 2:
        raise CannotRewrite("it does not transpose a product of matrices")

    def turned(index: int) -> ir.Value | None:
        maker, (*leading, rows, columns) = producer(product, index), range(len(input_shape(product, index)))
        if maker is not None and swaps_last_two(maker):
            return maker.inputs[0]
        return new.op("Transpose", product.inputs[index], perm=[*leading, columns, rows])

    new.finish(new.op("MatMul", turned(1), turned(0)))


@rewrite(exact=True)
def widen_thin_matrices(node: Node, config: Config) -> None:
    """Multiply by matrices of one row with Mul. Give matrices of one column a second, and slice it off."""
    new = Replacement(node)
    stack, rank = new.data(1), len(output_shape(node))
    require(stack.ndim > 2 and 1 in stack.shape[-2:] and len(input_shape(node)) > 1, "they are not thin")
    if stack.shape[-2] == 1:
        new.finish(new.op("Mul", new.x, node.inputs[1]))
    else:
        wider = new.op("MatMul", new.x, np.concatenate([stack, stack], axis=-1))
        new.finish(new.op("Slice", wider, starts=[0], ends=[1], axes=[rank - 1]))


@rewrite(exact=True)
def column_by_transpose(node: Node, config: Config) -> None:
    """Make the column by transposing a row, or reduce the row itself."""
    new, shape = Replacement(node), input_shape(node)
    if node.op_type in {"ReduceMean", "ReduceSum"}:
        require(math.prod(output_shape(node)) == 1, "it gives more than one value")
        total = new.op(node.op_type, new.reshape(new.x, (1, math.prod(shape))), axes=[1], keepdims=1)
        new.finish(new.reshape(total, output_shape(node)))
        return
    require(len(shape) > 1 and shape[-2] == math.prod(shape), "its first input is not a column")
    *leading, rows, columns = range(len(shape))
    row = new.reshape(new.x, (*shape[:-2], 1, shape[-2]))
    new.finish(new.again(new.op("Transpose", row, perm=[*leading, columns, rows])))


@rewrite(exact=True)
def untranspose_weights(node: Node, config: Config) -> None:
    """Transpose the weights, and set `transB` to 0."""
    new = Replacement(node)
    require(attribute(node, "transB"), "its weights are not transposed")
    new.finish(new.again(new.x, new.data(1).T.copy(), transB=0))


def _interpolation(small: int, large: int, mode: str) -> Array:
    """Row i has the share of input i in each output."""
    half = 0 if mode == "asymmetric" else 0.5
    places = np.clip((np.arange(large) + half) * small / large - half, 0, small - 1)
    return np.asarray(1 - np.abs(places - np.arange(small)[:, None])).clip(0)
