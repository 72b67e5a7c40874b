"""Questions about the nodes around a node, for triggers that span two or three of them."""

from collections.abc import Iterator

from tidl_regress.graphs.answers import answered_once
from tidl_regress.graphs.nodes import Node, consumers, producer, variable_inputs

_LONGEST_FOLD = 32
"""No exporter computes a constant with more nodes. Without a bound, each question could walk the model."""


def comes_from(node: Node, *op_types: str, index: int = 0) -> bool:
    """Whether an input is made by the first type, whose first input is made by the second, and so on."""
    source = producer(node, index, op_types[0])
    return source is not None and (len(op_types) == 1 or comes_from(source, *op_types[1:]))


def feeds(node: Node, *op_types: str) -> bool:
    """Whether a node of the first type reads it, which one of the second reads, and so on."""
    return not op_types or any(feeds(reader, *op_types[1:]) for reader in consumers(node, op_types[0]))


def only_reader(node: Node, op_type: str | None = None) -> Node | None:
    """The one node that reads it, if that has the type and the model does not give it out too."""
    reader = _only_reader(node)
    return reader if reader is not None and op_type in {None, reader.op_type} else None


@answered_once
def _only_reader(node: Node) -> Node | None:
    readers = consumers(node)
    return readers[0] if len(readers) == 1 and not gives_model_output(node) else None


def gives_model_output(node: Node) -> bool:
    return any(output.is_graph_output() for output in node.outputs)


def plane_is_hidden(node: Node, steps: int = 8) -> bool:
    """Whether a Reshape or a global pool soon follows, so that a wrong plane shows only in the values."""
    if not steps or (reader := only_reader(node)) is None:
        return False
    return reader.op_type in {"GlobalAveragePool", "Reshape"} or plane_is_hidden(reader, steps - 1)


def is_foldable(node: Node, index: int) -> bool:
    """Whether an input is a constant, or a few nodes compute it from constants, as in a QDQ model."""
    waiting = [value for value in variable_inputs(node) if value in node.inputs[index : index + 1]]
    seen: set[Node] = set()
    while waiting:
        maker = waiting.pop().producer()
        if maker is None or len(seen) > _LONGEST_FOLD:
            return False
        if maker not in seen:
            seen.add(maker)
            waiting += variable_inputs(maker)
    return True


def has_other_readers(node: Node, index: int = 0) -> bool:
    """Whether another node reads that input too, or the model gives it out."""
    value = node.inputs[index]
    return value is not None and (value.is_graph_output() or len(value.consumers()) > 1)


def nearest_ancestors(node: Node, most: int = 64) -> Iterator[Node]:
    """The nodes that it depends on, nearest first, up to a bound."""
    found = [node]
    for each in found:
        for maker in each.predecessors():
            if maker not in found and len(found) <= most:
                found.append(maker)
                yield maker
