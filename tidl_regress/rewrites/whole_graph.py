"""Rewrites that reach beyond the node that was found."""

import math
from functools import lru_cache

import numpy as np
import onnx
import onnx_ir as ir

from tidl_regress.compare import Array
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.nodes import Node, attribute, constant, opset_of, static_shape, variable_inputs
from tidl_regress.options import NAME_LISTS, Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.replacement import fresh_name, infer_outputs, insert_after, new_constant

MAX_NAME_LENGTH = 32
MAX_FOLDED_ELEMENTS = 2**28
"""For all the constants that one walk makes."""
NO_OPS = ("Dropout", "Identity")

_OLDEST_OPSET = 7
"""That ONNX Runtime loads."""
_REMEMBERED_BYTES = 4096
NEVER_FOLDED = frozenset(
    ["Bernoulli", "DequantizeLinear", "Dropout", "Multinomial", "QuantizeLinear"]
    + [f"Random{kind}{like}" for kind in ("Normal", "Uniform") for like in ("", "Like")]
)


@rewrite(exact=True)
def fold_constants(node: Node, config: Config) -> None:
    """Fold shape arithmetic and other fixed values into constants, and drop Identity and Dropout."""
    graph = node.graph
    assert graph is not None
    if "computed" not in graph.meta:
        graph.meta["computed"] = {each: len(variable_inputs(each)) for each in graph}
        fold_graph(graph)
    has_gained = node.graph is None or len(variable_inputs(node)) < graph.meta["computed"][node]
    require(has_gained, "what it reads depends on the input's values, or on a shape that is not known")


@rewrite(exact=True)
def shorten_names(node: Node, config: Config) -> None:
    """Shorten the tensors' names. A model's output keeps its own, behind an Identity."""
    graph = node.graph
    assert graph is not None
    listed = {name for option in NAME_LISTS for name in config.options.listed(option)}
    long = [value for value in node.outputs if len(value.name or "") > MAX_NAME_LENGTH]
    require(listed.isdisjoint(value.name for value in long), "a compile option names its output")
    node.name = node.name or node.outputs[0].name
    for value in long:
        if value.is_graph_output():
            insert_after(value, ir.node("Identity", [value], name=fresh_name(graph, "output")))
        else:
            value.name = fresh_name(graph, value.name or "")


@rewrite(exact=True)
def forget_shapes(node: Node, config: Config) -> None:
    """Drop the stored shapes of the inner tensors, so that they are inferred again."""
    for value in [value for each in node.graph or () if not each.domain for value in each.outputs]:
        if not value.is_graph_output():
            value.shape = None


@rewrite(exact=True)
def list_shapes_once(node: Node, config: Config) -> None:
    """List each tensor's shape once.

    The graph in memory has one shape for each tensor, so writing it out is all that is needed.
    """


@rewrite(exact=False)
def widen_float16(node: Node, config: Config) -> None:
    """Compute in float32 throughout, which takes away the rounding to float16 between layers."""
    graph = node.graph
    assert graph is not None
    half, full = ir.DataType.FLOAT16, ir.DataType.FLOAT
    require(not any(True for _ in graph.subgraphs()), "the model has If or Loop bodies")
    for each in list(graph):
        if each.op_type == "Cast" and attribute(each, "to") == half:
            each.attributes["to"] = ir.AttrInt64("to", full)
        if each.op_type == "ConstantOfShape" and each.outputs[0].dtype == half:
            each.attributes["value"] = ir.AttrTensor("value", _as_float32(attribute(each, "value")))
    for value in [*graph.initializers.values(), *(value for each in graph for value in each.outputs)]:
        if value.dtype == half:
            value.type = ir.TensorType(full)
            if value.const_value is not None:
                value.const_value = _as_float32(value.const_value)
            if value.is_graph_output():
                narrow = ir.node("Cast", [value], {"to": half})
                insert_after(value, narrow)
                narrow.outputs[0].type = ir.TensorType(half)
    for value in [value for value in graph.inputs if value.dtype == half]:
        wide = ir.Value(name=fresh_name(graph, value.name or ""), shape=value.shape, type=ir.TensorType(full))
        value.replace_all_uses_with(wide)
        graph.insert_before(graph[0], ir.node("Cast", [value], {"to": full}, outputs=[wide]))
    for each in list(graph):
        if each.op_type == "Cast" and (source := each.inputs[0]) and source.dtype == each.outputs[0].dtype:
            _bypass(each, source, graph)


def fold_graph(graph: ir.Graph) -> None:
    """One walk does it all, since each folded shape makes the shapes after it known."""
    room = MAX_FOLDED_ELEMENTS
    for node in list(graph):
        room -= _fold(node, graph, room)


def _fold(node: Node, graph: ir.Graph, room: int) -> int:
    """Returns how many elements of constants it has made."""
    if node.domain or node.op_type in {"If", "Loop", "Scan"}:
        return 0
    if node.op_type in NO_OPS and (source := node.inputs[0]) and _does_nothing(node):
        node.outputs[0].replace_all_uses_with(source)
        graph.remove(node, safe=True)
        return 0
    if _elements(node) > room:
        infer_outputs(node, opset_of(node))
    if _elements(node) > room or any(value.is_graph_output() for value in node.outputs):
        return 0
    if not (results := _evaluated(node)):
        return 0
    for value, data in zip(node.outputs, results, strict=True):
        folded = new_constant(value.name or fresh_name(graph, "unused"), data)
        value.replace_all_uses_with(folded)
        graph.register_initializer(folded)
    graph.remove(node, safe=True)
    return sum(data.size for data in results)


def _elements(node: Node) -> float:
    """In its outputs; infinite while a shape is unknown."""
    shapes = [value.shape for value in node.outputs]
    return sum(math.inf if s is None or s.is_dynamic() else math.prod(s.numpy()) for s in shapes)


def _does_nothing(node: Node) -> bool:
    """Dropout does nothing outside training, unless its mask is read."""
    is_training = any(value is not None for value in node.inputs[2:]) and constant(node, 2) != np.False_
    has_role = any(value.is_graph_output() for value in node.outputs) or any(
        v.uses() for v in node.outputs[1:]
    )
    return not is_training and not has_role


def _evaluated(node: Node) -> list[Array] | None:
    inputs = [value for value in node.inputs if value is not None]
    if node.op_type in {"Shape", "Size"} and (shape := static_shape(inputs[0])):
        sizes = shape[attribute(node, "start", 0) : attribute(node, "end")]
        return [np.array(sizes if node.op_type == "Shape" else math.prod(shape), np.int64)]
    if (
        node.op_type in NEVER_FOLDED
        or variable_inputs(node)
        or not onnx.defs.has(node.op_type, opset_of(node))
    ):
        return None
    # Under names by position, since shape arithmetic asks the same many times.
    alone = ir.serde.serialize_node(node)
    graph = onnx.GraphProto(name="fold")
    for at, value in enumerate(node.inputs):
        if value is not None and value.const_value is not None:
            alone.input[at] = f"x{at}"
            graph.initializer.append(onnx.numpy_helper.from_array(value.const_value.numpy(), f"x{at}"))
    results = [f"y{at}" for at in range(len(alone.output))]
    graph.node.add(op_type=node.op_type, input=alone.input, output=results, attribute=alone.attribute)
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in results)
    version = max(_OLDEST_OPSET, onnx.defs.get_schema(node.op_type, opset_of(node)).since_version)
    model = onnx.helper.make_model(graph, opset_imports=[onnx.helper.make_opsetid("", version)], ir_version=7)
    is_small = model.ByteSize() + _elements(node) < _REMEMBERED_BYTES
    return (_remembered if is_small else _on_cpu)(model.SerializeToString())


def _on_cpu(model: bytes) -> list[Array] | None:
    """By ONNX Runtime, whose results the user has had so far. onnx's own evaluator differs on old opsets."""
    try:
        results = list(run_on_cpu(onnx.load_from_string(model), [{}])[0].values())
    except Exception:  # ONNX Runtime's errors share no base class
        return None
    return (
        results
        if all(isinstance(data, np.ndarray) and data.dtype.kind in "biuf" for data in results)
        else None
    )


_remembered = lru_cache(1024)(_on_cpu)


def _bypass(cast: Node, source: ir.Value, graph: ir.Graph) -> None:
    result = cast.outputs[0]
    if not result.is_graph_output():
        result.replace_all_uses_with(source)
    elif source.producer() is not None and not source.is_graph_output():
        result.replace_all_uses_with(source, replace_graph_outputs=True)
        source.name = result.name
    else:
        return
    graph.remove(cast, safe=True)


def _as_float32(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
    return ir.tensor(tensor.numpy().astype(np.float32), name=tensor.name)
