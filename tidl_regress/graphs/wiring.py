"""How a graph's nodes are joined, asked of the protobuf itself."""

from collections import Counter
from collections.abc import Iterable, Iterator
from graphlib import CycleError, TopologicalSorter

import onnx

from tidl_regress.errors import UserError


def bodies(node: onnx.NodeProto) -> list[onnx.GraphProto]:
    entries = node.attribute  # most nodes have none, and protobuf is slow to find that out in a loop
    return [entry.g for entry in entries if entry.HasField("g")] if entries else []


def all_graphs(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """A graph, and the bodies of its If, Loop and Scan nodes at any depth."""
    yield graph
    for node in graph.node:
        for body in bodies(node):
            yield from all_graphs(body)


def reads(node: onnx.NodeProto) -> list[str]:
    """The tensors that a node needs, with those that its bodies take from outside."""
    names = [name for name in node.input if name]
    for body in bodies(node):
        own = _given(body).union(*(inner.output for inner in body.node))
        needed = [name for inner in body.node for name in reads(inner)] + [out.name for out in body.output]
        names += [name for name in needed if name not in own]
    return names


def varying(nodes: Iterable[onnx.NodeProto], inputs: Iterable[str]) -> set[str]:
    """The tensors that depend on the values of the inputs."""
    names = set(inputs)
    for node in nodes:
        if node.op_type not in {"Shape", "Size"} and not names.isdisjoint(reads(node)):
            names.update(filter(None, node.output))
    return names


def put_in_order(graph: onnx.GraphProto) -> None:
    """Sort the nodes, as ONNX Runtime does, and refuse a graph that it could not run in any order."""
    given, names = _given(graph), [node.name for node in graph.node]
    made = [(name, index) for index, node in enumerate(graph.node) for name in node.output if name]
    makers = dict(made)
    if any(isinstance(name, bytes) for name in (*given, *makers, *names)):
        raise UserError("a name in it is not UTF-8 text")
    _refuse_repeats("nodes are named", [name for name in names if name])
    _refuse_repeats("nodes make the tensor", [name for name, _ in made])
    if bare := next((node for node in graph.node if not any(node.output)), None):
        raise UserError(f"the {bare.op_type} node {bare.name!r} has no output")
    needs = [reads(node) for node in graph.node]
    if unmade := {output.name for output in graph.output}.union(*needs) - given - makers.keys():
        raise UserError(f"nothing in it makes the tensor {min(unmade, key=str)!r}")
    if all(makers.get(name, -1) < index for index, needed in enumerate(needs) for name in needed):
        return
    before = {index: [makers[n] for n in needed if n in makers] for index, needed in enumerate(needs)}
    try:
        nodes = [graph.node[index] for index in TopologicalSorter(before).static_order()]
    except CycleError as error:
        ring = [names[index] or graph.node[index].output[0] for index in error.args[1]]
        raise UserError(f"its graph has a cycle: {' -> '.join(ring[:8])}") from None
    del graph.node[:]
    graph.node.extend(nodes)


def _given(graph: onnx.GraphProto) -> set[str]:
    sparse = [tensor.values for tensor in graph.sparse_initializer]
    return {value.name for value in graph.input} | {tensor.name for tensor in (*graph.initializer, *sparse)}


def _refuse_repeats(what: str, names: list[str]) -> None:
    for name, count in Counter(names).most_common(1):
        if count > 1:
            raise UserError(f"{count} {what} {name!r}, which ONNX Runtime refuses")
