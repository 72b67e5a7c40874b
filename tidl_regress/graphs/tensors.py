"""What a graph shows about a tensor, for triggers that turn on its shape, type or sign."""

from typing import Literal

import onnx_ir as ir

from tidl_regress.graphs.answers import answered_once
from tidl_regress.graphs.nodes import Node, Shape, input_value, producer

_NEVER_NEGATIVE = frozenset(["HardSigmoid", "Relu", "Sigmoid", "Softmax"])
_MOVES_DATA = frozenset(["Flatten", "MaxPool", "Reshape", "Slice", "Split", "Transpose"])


def is_map(shape: Shape) -> bool:
    """More than one axis is longer than 1, so it is not a vector of class scores."""
    return sum(size > 1 for size in shape) > 1


@answered_once
def constant_layout(node: Node, index: int) -> Literal["scalar", "per-channel", "other"] | None:
    """How a constant input varies; None for any other. To TIDL the channels are the third axis from last."""
    value = input_value(node, index)
    if value is None or value.const_value is None:
        return None
    varying = [place for place, size in enumerate(value.const_value.shape.numpy()[::-1], 1) if size != 1]
    return "scalar" if not varying else "per-channel" if varying == [3] else "other"


def constant_types(node: Node) -> set[str]:
    """The element types of its constant inputs, by ONNX's names, such as FLOAT16."""
    tensors = (value.const_value for value in node.inputs if value is not None)
    return {tensor.dtype.name for tensor in tensors if tensor is not None}


def is_unsigned(node: Node, index: int) -> bool:
    """Whether an input comes from an activation that gives no negative value."""
    source = producer(node, index)
    while source is not None and source.op_type in _MOVES_DATA:
        source = producer(source)
    return source is not None and source.op_type in _NEVER_NEGATIVE


def reads_dynamic_input(node: Node) -> bool:
    """Whether it reads an input of the graph that leaves a size open."""
    return any(_is_open(value) for value in node.inputs if value is not None and value.is_graph_input())


def _is_open(value: ir.Value) -> bool:
    return value.const_value is None and value.shape is not None and value.shape.is_dynamic()
