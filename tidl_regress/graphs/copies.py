"""Looks past the nodes that only copy values, such as those that gather a detector's heads."""

from collections.abc import Iterator

from tidl_regress.graphs.nodes import Node, consumers, producer
from tidl_regress.graphs.precision import MOVERS

_COPIES = MOVERS | {"Concat"}
_LONGEST_WALK = 32
"""In nodes. Without a bound, each question could walk the model."""


def sources(node: Node) -> Iterator[Node]:
    """The nodes that compute the values of its first input, or of all for a Concat. Nearest first."""
    walked = [node]
    for each in walked:
        for index in range(len(each.inputs) if each.op_type == "Concat" else 1):
            if (maker := producer(each, index)) is None or maker in walked:
                continue
            if maker.op_type not in _COPIES:
                yield maker
            elif len(walked) < _LONGEST_WALK:
                walked.append(maker)


def is_only_copied_out(node: Node) -> bool:
    """Whether nothing is computed from its results."""
    walked = [node]
    for each in walked:
        readers = [reader for reader in consumers(each) if reader not in walked]
        if len(walked) > _LONGEST_WALK or any(reader.op_type not in _COPIES for reader in readers):
            return False
        walked += readers
    return True
