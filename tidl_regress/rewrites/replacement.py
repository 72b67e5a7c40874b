"""Puts a few new nodes in the place of one."""

import math
import re
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.nodes import (
    Node,
    Shape,
    constant,
    input_shape,
    label,
    opset_of,
    producer,
    static_shape,
    window,
)
from tidl_regress.rewrites.base import CannotRewrite, require

Operand = ir.Value | Array | None

_SHAPE_DATA = 64
"""Shape inference reads the data of no tensor with more elements."""


class Replacement:
    """The graph does not change before `finish`, so a rewrite may give up at any point."""

    def __init__(self, node: Node, main: int = 0) -> None:
        """`main` is the position of the input that `x` stands for."""
        require(node.domain == "", "it is a custom operator")
        require(
            not any(source.op_type == "DequantizeLinear" for source in node.predecessors()),
            "it is quantised; rewrite the float model, then quantise that",
        )
        require(input_shape(node, main) and static_shape(node.outputs[0]), "its shapes are not known")
        assert node.graph is not None
        x = node.inputs[main]
        assert x is not None
        self.node, self.x, self._graph = node, x, node.graph
        self._nodes: list[Node] = []
        self._constants: list[ir.Value] = []

    def shape(self, rank: int) -> Shape:
        """That of the first input."""
        require(len(input_shape(self.node)) == rank, f"its input does not have {rank} axes")
        return input_shape(self.node)

    def data(self, index: int) -> Array:
        # PyTorch stores equal weights once, and hands them on through Identity.
        node, at = self.node, index
        while source := producer(node, at, "Identity"):
            node, at = source, 0
        if (found := constant(node, at)) is None:
            raise CannotRewrite(f"its input {index} is not a constant")
        return found

    def floats(self, values: Any) -> Array:
        """In the type of the first input."""
        dtype = self.x.dtype or ir.DataType.FLOAT
        require(dtype.is_floating_point(), "its input is not a float")
        return np.asarray(values, dtype.numpy())

    def op(self, op_type: str, /, *operands: Operand, **settings: Any) -> ir.Value:
        """A new node's output. A setting that this opset takes as an input, such as `axes`, becomes one."""
        require(onnx.defs.has(op_type, opset_of(self.node)), f"the model's opset has no {op_type}")
        schema = onnx.defs.get_schema(op_type, opset_of(self.node))
        given = {name: value for name, value in settings.items() if value is not None}
        later = [given.pop(formal.name, None) for formal in schema.inputs[len(operands) :]]
        inputs = [*operands, *(None if value is None else np.asarray(value) for value in later)]
        while inputs[-1] is None:
            inputs.pop()
        attributes = {name: v.tolist() if isinstance(v, np.ndarray) else v for name, v in given.items()}
        node = ir.node(op_type, [self._value(operand) for operand in inputs], attributes)
        node.name = node.outputs[0].name = fresh_name(self._graph, f"{label(self.node)}_{op_type.lower()}")
        infer_outputs(node, opset_of(self.node))
        self._nodes.append(node)
        return node.outputs[0]

    def again(self, *operands: Operand, **changes: Any) -> ir.Value:
        """The node itself, with other leading inputs and attributes. None drops an attribute."""
        settings = {**self.node.attributes, **changes}
        return self.op(self.node.op_type, *operands, *self.node.inputs[len(operands) :], **settings)

    def windowed(self, *operands: Operand, **changes: Any) -> ir.Value:
        """`again`, for a convolution or pool whose `pads` are now spelt out."""
        return self.again(*operands, **{"auto_pad": None, "pads": list(window(self.node).pads), **changes})

    def reshape(self, value: Operand, shape: Sequence[int]) -> ir.Value:
        return self.op("Reshape", value, np.array(shape, np.int64))

    def thinned(self, value: ir.Value, rows: int, columns: int) -> ir.Value:
        """Every so many rows and columns, by the 1x1 MaxPools that TIDL has."""
        for step in tiles(rows, columns):
            value = self.op("MaxPool", value, kernel_shape=[1, 1], strides=step)
        return value

    def trimmed(self, value: ir.Value, skipped: Sequence[int], sizes: Sequence[int] = ()) -> ir.Value:
        """Without the first so many rows and columns, and cut to these sizes, or else to the old output's."""
        for axis, start, size in zip(
            (2, 3), skipped, sizes or static_shape(self.node.outputs[0])[2:], strict=True
        ):
            require(static_shape(value), "the rewrite does not cover these attributes")
            if static_shape(value)[axis] != size:
                value = self.op("Slice", value, starts=[start], ends=[start + size], axes=[axis])
        return value

    def finish(self, *results: ir.Value) -> None:
        """The results take over the old outputs' names, and the last new node the old node's."""
        old = self.node.outputs
        require(len(results) == len(old), "it has further outputs")
        require(
            all(static_shape(new) == static_shape(value) for new, value in zip(results, old, strict=True)),
            "the rewrite does not cover these attributes",
        )
        self._nodes[-1].name = self.node.name
        for value in self._constants:
            self._graph.register_initializer(value)
        ir.convenience.replace_nodes_and_values(
            self._graph, self.node, [self.node], self._nodes, old, results
        )

    def constant(self, data: Array) -> ir.Value:
        self._constants.append(new_constant(fresh_name(self._graph, f"{label(self.node)}_const"), data))
        return self._constants[-1]

    def _value(self, operand: Operand) -> ir.Value | None:
        return self.constant(operand) if isinstance(operand, np.ndarray) else operand


def evened(pads: Sequence[int], strides: Sequence[int]) -> tuple[list[int], list[int]]:
    """Pads that are alike at both ends and keep the windows in place; and the windows they add in front.

    TIDL keeps one pad for each axis, and goes wrong on many uneven ones.
    """
    added = [max(0, math.ceil((pads[axis + 2] - pads[axis]) / strides[axis])) for axis in (0, 1)]
    return [pads[axis] + added[axis] * strides[axis] for axis in (0, 1)] * 2, added


def tiles(height: int, width: int) -> list[list[int]]:
    """Pooling strides that TIDL has, whose sides multiply to these."""
    found = []
    for rows, columns in ((2, 2), (1, 2), (2, 1), (1, 3), (3, 1)):
        while height % rows == 0 and width % columns == 0:
            found.append([rows, columns])
            height, width = height // rows, width // columns
    require(height == width == 1, "its stride is not a product of 2s and 3s")
    return found


def insert_after(value: ir.Value, reader: Node) -> None:
    """Add a node that reads a value. Its output takes over the value's name, and its place as an output."""
    graph, maker, result = value.graph, value.producer(), reader.outputs[0]
    assert graph is not None
    assert maker is not None
    maker.name = label(maker)
    result.name, value.name = value.name, fresh_name(graph, value.name or "")
    result.shape, result.type = value.shape, value.type
    graph.insert_after(maker, reader)
    for index, output in enumerate(graph.outputs):
        if output is value:
            graph.outputs[index] = result


def new_constant(name: str, data: Array) -> ir.Value:
    tensor = ir.tensor(data, name=name)
    return ir.Value(
        name=name, shape=ir.Shape(data.shape), type=ir.TensorType(tensor.dtype), const_value=tensor
    )


def fresh_name(graph: ir.Graph, stem: str) -> str:
    """A name that nothing in the graph has, and that is short and plain enough for any release."""
    if "names" not in graph.meta:
        nodes = list(graph.all_nodes())
        values = [*graph.inputs, *(value for node in nodes for value in (*node.inputs, *node.outputs))]
        graph.meta["names"] = {*graph.initializers, *(each.name for each in (*nodes, *values) if each)}
        graph.meta["serial"] = count()
    plain = re.sub(r"[^A-Za-z0-9]+", "_", stem)[-24:].strip("_")
    names = (f"{plain}_{serial}" for serial in graph.meta["serial"])
    return next(name for name in names if name not in graph.meta["names"])


def was_begun_on(graph: ir.Graph) -> bool:
    """Whether a rewrite has made nodes for it. Even if they were given up, they still read its tensors."""
    return "names" in graph.meta


def infer_outputs(node: Node, opset: int) -> None:
    """Give a node's outputs the types and shapes that follow from its inputs, where they are all known."""
    inputs: Sequence[ir.Value] = [value for value in node.inputs if value is not None]
    if any(value.type is None for value in inputs):
        return
    types = {value.name or "": ir.serde.serialize_value(value).type for value in inputs}
    data = {
        value.name or "": ir.serde.serialize_tensor(value.const_value)
        for value in inputs
        if value.const_value is not None and value.const_value.size <= _SHAPE_DATA
    }
    try:
        schema, imports = onnx.defs.get_schema(node.op_type, opset), [onnx.helper.make_opsetid("", opset)]
        proto = ir.serde.serialize_node(node)
        inferred = onnx.shape_inference.infer_node_outputs(schema, proto, types, data, opset_imports=imports)
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError, onnx.defs.SchemaError):
        return
    for value in node.outputs:
        if found := inferred.get(value.name or ""):
            value.type = ir.serde.deserialize_type_proto_for_type(found)
            shape = ir.serde.deserialize_type_proto_for_shape(found)
            if shape is not None and shape.is_static():
                value.shape = shape
