"""Normalisations, brought to the one that TIDL has: a layer norm over the last axis."""

import math

import numpy as np
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.nodes import Node, attribute, input_shape, input_value, opset_of, static_shape
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.replacement import Replacement


@rewrite(exact=True)
def spell_out_layer_norm(node: Node, config: Config) -> None:
    """Spell the layer norm out in the form that TIDL fuses."""
    new, rank = Replacement(node), len(input_shape(node))
    require(attribute(node, "axis", -1) % rank == rank - 1, "it is not over the last axis alone")
    result = new.op("Mul", _spelt_out(new, new.x), node.inputs[1])
    new.finish(new.op("Add", result, node.inputs[2]) if input_value(node, 2) else result)


@rewrite(exact=True)
def normalise_rows(node: Node, config: Config) -> None:
    """Reshape so that each group is a row, take a layer norm of the rows, and scale afterwards."""
    new, shape = Replacement(node), input_shape(node)
    scale = new.data(1)
    bias = new.data(2) if input_value(node, 2) else np.zeros_like(scale)
    if node.op_type == "LayerNormalization":
        axis = attribute(node, "axis", -1) % len(shape)
        require(axis < len(shape) - 1, "it is over rows already")
        count = math.prod(shape[:axis])
    else:
        count = shape[0] * attribute(node, "num_groups", shape[1])
        scale, bias = (_per_channel(data, shape) for data in (scale, bias))
    length = math.prod(shape) // count
    rows = new.reshape(new.x, (1, count, length))
    if opset_of(node) < 17:
        rows = _spelt_out(new, rows)
    else:
        plain = new.floats(np.ones(length)), new.floats(np.zeros(length))
        rows = new.op("LayerNormalization", rows, *plain, axis=-1, epsilon=attribute(node, "epsilon", 1e-5))
    result = new.reshape(rows, shape)
    result = result if (scale == 1).all() else new.op("Mul", result, scale)
    new.finish(new.op("Add", result, bias) if bias.any() else result)


def _spelt_out(new: Replacement, x: ir.Value) -> ir.Value:
    require(static_shape(x), "its shapes are not known")
    centred = new.op("Sub", x, new.op("ReduceMean", x, axes=[-1], keepdims=1))
    variance = new.op("ReduceMean", new.op("Pow", centred, new.floats(2)), axes=[-1], keepdims=1)
    epsilon = new.floats(attribute(new.node, "epsilon", 1e-5))
    return new.op("Div", centred, new.op("Sqrt", new.op("Add", variance, epsilon)))


def _per_channel(data: Array, shape: tuple[int, ...]) -> Array:
    """Opset 18's GroupNormalization has one value for each group."""
    return np.repeat(data, shape[1] // data.size).reshape(-1, *[1] * (len(shape) - 2))
