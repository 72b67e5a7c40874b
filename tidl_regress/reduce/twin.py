"""Looks for the smallest change to the result that makes it pass."""

import copy
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import onnx

from tidl_regress.outcome import Kind
from tidl_regress.reduce.failure import FailedCheck
from tidl_regress.reduce.passes import bypass, without
from tidl_regress.reduce.refit import refit
from tidl_regress.reduce.search import Search
from tidl_regress.reduce.sizes import shrinkable
from tidl_regress.reduce.sketch import Candidate, Invalid, Sketch, key

CHECKS_EACH = 4
"""For each of the three kinds of change."""

Changes = Iterator[tuple[str, Callable[[], Sketch]]]


@dataclass(frozen=True)
class Twin:
    toy: Candidate
    change: str


def find_twin(search: Search) -> Twin | None:
    order = [_smaller, _with_an_attribute_less, _with_a_node_less]
    outcome = search.failure.outcome if isinstance(search.failure, FailedCheck) else None
    if outcome and outcome.kind is Kind.WRONG_OUTPUT:
        # Another size has other random inputs, which may miss the defect by chance.
        order.append(order.pop(0))
    for changes in order:
        last_check = search.checks + CHECKS_EACH
        for change, make in changes(search.best):
            if search.checks >= last_check:
                break
            with suppress(Invalid):
                toy = search.disguise.toy(make())
                if not search.ask(toy):
                    return Twin(toy, change)
    return None


def _smaller(sketch: Sketch) -> Changes:
    """An axis that stayed above its floor is part of the cause."""
    axes = sorted(shrinkable(sketch).items(), key=lambda entry: -entry[1][0])
    for (name, axis), (size, floor) in axes:
        reader = next(node.op_type for node in sketch.nodes if name in node.input)
        part = "input" if name in sketch.feeds else "weights"
        for new in dict.fromkeys([size - 1, max(floor, size // 2)]):
            change = f"{new} for {size} on axis {axis} of the {reader}'s {part}"
            yield change, partial(refit, sketch, sizes={(name, axis): new})


def _with_an_attribute_less(sketch: Sketch) -> Changes:
    entries = [(at, entry) for at, node in enumerate(sketch.nodes) for entry in node.attribute]
    for at, entry in sorted(entries, key=lambda found: _looks_like_a_default(found[1])):
        nodes = list(sketch.nodes)
        nodes[at] = copy.deepcopy(nodes[at])
        nodes[at].attribute.remove(entry)
        yield f"no `{entry.name}` on the {nodes[at].op_type}", partial(refit, sketch, nodes)


def _looks_like_a_default(entry: onnx.AttributeProto) -> bool:
    """A convolution's `kernel_shape` only repeats the shape of its weights."""
    return entry.name == "kernel_shape" or (max([entry.i, *entry.ints]) <= 1 and not (entry.s or entry.f))


def _with_a_node_less(sketch: Sketch) -> Changes:
    for node in sketch.nodes:
        for remove in (bypass, without):
            yield f"no {node.op_type}", partial(remove, sketch, [key(node)])
