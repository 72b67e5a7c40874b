"""Rewrites of matrix products and activations."""

import math

import numpy as np

from tidl_regress.graphs.nodes import (
    Node,
    attribute,
    constant,
    consumers,
    input_shape,
    input_value,
    opset_of,
    output_shape,
    producer,
)
from tidl_regress.options import Config
from tidl_regress.rewrites.base import CannotRewrite, require, rewrite
from tidl_regress.rewrites.layouts import shaped
from tidl_regress.rewrites.replacement import Operand, Replacement


@rewrite(exact=True)
def fold_gemm_factors(node: Node, config: Config) -> None:
    """Multiply `alpha` into B and `beta` into C, and add C afterwards.

    In fixed point TIDL clips a Gemm's own bias to about the size of its weights.
    """
    new, bias = Replacement(node), constant(node, 2)
    b, c = _scaled(new, 1, "alpha"), _scaled(new, 2, "beta")
    if bias is None or not bias.any():
        new.finish(new.again(new.x, b, c, alpha=None, beta=None))
    else:
        shape = output_shape(node)
        product = new.again(new.x, b, new.floats(np.zeros(shape[1])), alpha=None, beta=None)
        new.finish(
            new.op("Add", product, new.floats(np.broadcast_to(bias * attribute(node, "beta", 1), shape)))
        )


@rewrite(exact=True)
def gemm_as_matmul(node: Node, config: Config) -> None:
    """Write it as MatMul and Add."""
    new = Replacement(node)
    a = _transposed(new, new.x) if attribute(node, "transA") else new.x
    b, bias = _scaled(new, 1, "alpha"), _scaled(new, 2, "beta")
    if attribute(node, "transB"):
        b = _transposed(new, b)
    product = new.op("MatMul", a, b)
    new.finish(product if bias is None else new.op("Add", product, bias))


@rewrite(exact=True)
def matmul_as_gemm(node: Node, config: Config) -> None:
    """Write it as Gemm."""
    new, shape = Replacement(node), input_shape(node)
    weights = new.data(1)
    require(weights.ndim == 2, "its second input is not a matrix")
    require(len(weights) > 1, "its rows have one element, which TIDL's Gemm gets wrong")
    rows = new.x if len(shape) == 2 else new.reshape(new.x, (math.prod(shape[:-1]), shape[-1]))
    product = new.op("Gemm", rows, weights.T.copy(), new.floats(np.zeros(weights.shape[1])), transB=1)
    new.finish(product if len(shape) == 2 else new.reshape(product, output_shape(node)))


@rewrite(exact=True)
def add_negated(node: Node, config: Config) -> None:
    """Write `a - b` as `a + b * -1`."""
    new = Replacement(node)
    new.finish(new.op("Add", new.x, new.op("Mul", node.inputs[1], new.floats(-1))))


@rewrite(exact=True)
def softmax_on_last_axis(node: Node, config: Config) -> None:
    """Bring the axis to the last place for the Softmax, and back after it."""
    new, shape = Replacement(node), input_shape(node)
    if opset_of(node) < 13:
        # These opsets normalise over all the axes from `axis` on, as one.
        flat = new.op("Flatten", new.x, axis=attribute(node, "axis", 1))
        new.finish(new.reshape(new.again(flat, axis=1), shape))
        return
    axis = attribute(node, "axis", -1) % len(shape)
    order = [*range(axis), *range(axis + 1, len(shape)), axis]
    normalised = new.again(new.op("Transpose", new.x, perm=order), axis=len(shape) - 1)
    new.finish(new.op("Transpose", normalised, perm=np.argsort(order)))


@rewrite(exact=True)
def negate_before_softmax(node: Node, config: Config) -> None:
    """Negate in place of subtracting from the maximum, which the Softmax after it cannot tell apart."""
    spread, readers = producer(node, op_type="Expand"), consumers(node)
    peak = spread and producer(spread, op_type="ReduceMax")
    if not peak or node.op_type != "Sub" or [reader.op_type for reader in readers] != ["Softmax"]:
        raise CannotRewrite("it is not a subtraction from the maximum that only a Softmax reads")
    new, shape = Replacement(readers[0]), input_shape(node, 1)
    axis = attribute(new.node, "axis", -1 if opset_of(node) >= 13 else 1)
    is_along_rows = axis in {-1, len(shape) - 1} and output_shape(peak) == (*shape[:-1], 1)
    require(is_along_rows and not node.outputs[0].is_graph_output(), "they are not both over the last axis")
    new.finish(new.again(new.op("Mul", node.inputs[1], new.floats(-1))))


@rewrite(exact=True)
def merge_batch_axes(node: Node, config: Config) -> None:
    """Merge the leading axes of B into one."""
    new, a, b = Replacement(node), input_shape(node), input_shape(node, 1)
    require(len(a) >= 2 and math.prod(a[:-2]) == 1, "A has leading axes of its own")
    matrices, weights = (math.prod(b[:-2]), *b[-2:]), constant(node, 1)
    stack = new.reshape(node.inputs[1], matrices) if weights is None else weights.reshape(matrices)
    new.finish(new.reshape(new.op("MatMul", new.x, stack), output_shape(node)))


@rewrite(exact=True)
def spell_out_activation(node: Node, config: Config) -> None:
    """Write the activation with Mul and Add, around a Clip, two Sigmoids or two Relus."""
    new = Replacement(node)
    if node.op_type == "Neg":
        new.finish(new.op("Mul", new.x, new.floats(-1)))
    elif node.op_type in {"HardSigmoid", "HardSwish"}:
        # A scalar offset would be a bias, which TIDL clips. One that spans a row stays a tensor.
        shape = output_shape(node)
        rows = shape if shape[-1] > 1 else (1, 1, 1, math.prod(shape))
        require(rows[-1] > 1, "it has a single value")
        slope = 1 / 6 if node.op_type == "HardSwish" else attribute(node, "alpha", 0.2)
        sloped = new.op("Mul", shaped(new, new.x, rows), new.floats(slope))
        line = new.op("Add", sloped, new.floats(np.full(rows[-1], attribute(node, "beta", 0.5))))
        gate = shaped(new, new.op("Clip", line, min=new.floats(0), max=new.floats(1)), shape)
        new.finish(new.op("Mul", new.x, gate) if node.op_type == "HardSwish" else gate)
    elif node.op_type == "Tanh":
        # Not 2 * sigmoid(2x) - 1: TIDL's importer folds a last scale and offset into the next Conv, wrongly.
        rising, falling = (new.op("Sigmoid", new.op("Mul", new.x, new.floats(slope))) for slope in (2, -2))
        new.finish(new.op("Add", rising, new.op("Mul", falling, new.floats(-1))))
    else:
        require(node.op_type == "PRelu", f"it does not cover {node.op_type}")
        below = new.op("Relu", new.op("Mul", new.x, new.floats(-1)))
        new.finish(new.op("Add", new.op("Relu", new.x), new.op("Mul", below, new.floats(-new.data(1)))))


def _scaled(new: Replacement, index: int, factor_name: str) -> Operand:
    value, factor = input_value(new.node, index), attribute(new.node, factor_name, 1)
    if value is None or factor == 1:
        return value
    data = constant(new.node, index)
    return new.op("Mul", value, new.floats(factor)) if data is None else new.floats(data * factor)


def _transposed(new: Replacement, matrix: Operand) -> Operand:
    if matrix is not None and not isinstance(matrix, np.ndarray) and matrix.const_value is not None:
        matrix = matrix.const_value.numpy()
    return matrix.T.copy() if isinstance(matrix, np.ndarray) else new.op("Transpose", matrix, perm=[1, 0])
