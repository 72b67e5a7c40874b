"""Questions that triggers and offload rules ask of a node. Each copes with what a model leaves out."""

import math
from dataclasses import dataclass
from typing import Any

import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.answers import answered_once

Node = ir.Node
Shape = tuple[int, ...]


def label(node: Node) -> str:
    """A node's name; TIDL knows a nameless one by its first output."""
    return node.name or node.outputs[0].name or ""


def attribute(node: Node, name: str, default: Any = None) -> Any:
    """An attribute's value, with lists as tuples."""
    if (found := node.attributes.data.get(name)) is None:
        return default
    value = found.value
    return tuple(value) if isinstance(value, list) else value


def opset_of(node: Node) -> int:
    """0 inside the body of an If or Loop, whose graph does not carry it."""
    imports = node.graph.opset_imports if node.graph is not None else {}
    return imports.get("", imports.get("ai.onnx", 0))


def input_value(node: Node, index: int = 0) -> ir.Value | None:
    """None for an omitted optional input."""
    inputs = node.inputs
    return inputs[index] if index < len(inputs) else None


def static_shape(value: ir.Value | None) -> Shape:
    """Empty for a scalar, and for a shape that is missing or not fully known."""
    if value is None or (shape := value.shape) is None:
        return ()
    sizes: tuple[Any, ...] = (
        shape.dims
    )  # is_static() and numpy() take several times as long, and every trigger asks
    return () if ir.SymbolicDim in map(type, sizes) else sizes


def input_shape(node: Node, index: int = 0) -> Shape:
    return static_shape(input_value(node, index))


def output_shape(node: Node, index: int = 0) -> Shape:
    return static_shape(node.outputs[index])


def constant(node: Node, index: int) -> Array | None:
    """The data of a constant input. To learn only whether it is constant, use `variable_inputs`."""
    value = input_value(node, index)
    return None if value is None or value.const_value is None else value.const_value.numpy()


def variable_inputs(node: Node) -> list[ir.Value]:
    return [value for value in node.inputs if value is not None and value.const_value is None]


def producer(node: Node, index: int = 0, op_type: str | None = None) -> Node | None:
    """The node that makes an input, if there is one and it has that type."""
    value = input_value(node, index)
    found = value.producer() if value is not None else None
    return found if found is not None and op_type in {None, found.op_type} else None


def consumers(node: Node, op_type: str | None = None) -> list[Node]:
    return [found for found in node.successors() if op_type is None or found.op_type == op_type]


@dataclass(frozen=True)
class Window:
    """The geometry of a convolution or pooling node, with ONNX's defaults filled in."""

    kernel: Shape
    strides: Shape
    dilations: Shape
    pads: Shape
    """All the beginnings, then all the ends: top, left, bottom, right."""
    group: int


@answered_once
def window(node: Node) -> Window:
    kernel = attribute(node, "kernel_shape") or input_shape(node, 1)[2:]
    ones = (1,) * len(kernel)
    strides, dilations = attribute(node, "strides", ones), attribute(node, "dilations", ones)
    pads = attribute(node, "pads", (0, 0) * len(kernel))
    auto_pad, sizes = attribute(node, "auto_pad", ""), input_shape(node)[2:]
    if auto_pad.startswith("SAME") and len(sizes) == len(kernel) == len(strides) == len(dilations):
        totals = []
        for size, side, stride, dilation in zip(sizes, kernel, strides, dilations, strict=True):
            reach = (side - 1) * dilation + 1
            slack = (
                -stride if node.op_type == "ConvTranspose" else (math.ceil(size / stride) - 1) * stride - size
            )
            totals.append(max(0, reach + slack))
        less, more = [total // 2 for total in totals], [total - total // 2 for total in totals]
        pads = (*less, *more) if auto_pad == "SAME_UPPER" else (*more, *less)
    return Window(kernel, strides, dilations, pads, attribute(node, "group", 1))


def is_depthwise(node: Node) -> bool:
    """As TIDL counts it: a Conv with as many groups as input and output channels, even if that is 1."""
    shape = input_shape(node, 1)
    return node.op_type == "Conv" and shape[:2] == (attribute(node, "group", 1), 1)
