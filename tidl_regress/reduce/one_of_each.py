"""The first guess: a network repeats a few kinds of node and edge, and one of each is enough to fail.

The nodes are put in order of suspicion, and the shortest start of that order that fails is found by a
bisection that splits the suspicion, not the length. Its last node is needed. The search then begins again
among the nodes before that one. A wrong guess costs a few checks more, since every node is in the order.
"""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate
from typing import TypeVar

from onnx import AttributeProto, NodeProto

from tidl_regress.graphs.wiring import reads
from tidl_regress.reduce.passes import cut_ends
from tidl_regress.reduce.search import Search
from tidl_regress.reduce.sketch import Invalid, Sketch, key

MOST_CULPRITS = 4
"""A failure that needs more nodes than this is left to the general passes."""
FEW_NODES = 16
OVERLAP = 2
"""Nodes on each side of a cut that both parts get, so that neighbours meet in one of them."""

Item = TypeVar("Item")


def try_suspects(search: Search, names: Collection[str]) -> None:
    """Nodes that the user names: by themselves, or else with their neighbours."""
    sketch, search.doing = search.best, "the nodes to start from"
    any(search.attempt(sketch.only, keys) for keys in named_and_around(sketch, names))


def named_and_around(sketch: Sketch, names: Collection[str]) -> tuple[list[str], list[str]]:
    """The keys of these nodes, without and with their neighbours."""
    named = [node for node in sketch.nodes if (node.name or key(node)) in names]
    touched = {name for node in named for name in (*reads(node), *node.output)} & sketch.varying
    around = [node for node in sketch.nodes if not touched.isdisjoint((*reads(node), *node.output))]
    return [*map(key, named)], [*map(key, [*named, *around])]


def try_kinds(search: Search) -> None:
    needed: list[str] = []
    at_first = len(search.best.nodes)
    for _ in range(min(MOST_CULPRITS, at_first)):
        search.doing = "one of each kind"
        needed.append(_last_needed(search, needed))
        if len(needed) == len(search.best.nodes) or search.attempt(search.best.only, needed):
            return
        if len(search.best.nodes) > max(FEW_NODES, at_first / 2):
            # Few nodes could go, so the failure may need a graph that is in one piece.
            cut_ends(search)
            needed = [name for name in needed if name in search.best.keys]
            if len(needed) == len(search.best.nodes):
                return


def _last_needed(search: Search, needed: Sequence[str]) -> str:
    suspicion = _suspicion(search, needed)
    order, below = list(suspicion), [0, *accumulate(suspicion.values())]
    passes, fails = 0, len(order)
    while fails - passes > 1:
        half = (below[passes] + below[fails]) / 2
        count = min((abs(below[at] - half), at) for at in range(passes + 1, fails))[1]
        if not any(search.attempt(search.best.only, part) for part in _parts(search, needed, order[:count])):
            passes = count
        elif set(order[:count]).issubset(search.best.keys):
            fails = count
        else:
            return _last_needed(search, needed)
    return order[fails - 1]


def _parts(search: Search, needed: Sequence[str], others: Sequence[str]) -> Iterator[list[str]]:
    """All of them if the target takes that many inputs and outputs, and otherwise runs that overlap."""
    sketch = search.best
    try:
        is_taken = len(others) < FEW_NODES or search.takes(sketch.only([*needed, *others]))
    except Invalid:
        return
    if is_taken:
        yield [*needed, *others]
        return
    ordered, half = [name for name in sketch.keys if name in others], len(others) // 2
    yield from _parts(search, needed, ordered[: half + OVERLAP])
    yield from _parts(search, needed, ordered[half - OVERLAP :])


def _suspicion(search: Search, needed: Sequence[str]) -> dict[str, float]:
    """How likely each other node is to be the last that the failure needs, the likeliest first."""
    sketch = search.best

    def kind(node: NodeProto) -> Hashable:
        spelt = [a.SerializeToString() for a in node.attribute if a.type != AttributeProto.TENSOR]
        return node.op_type, frozenset(spelt), tuple(name in sketch.varying for name in node.input)

    def kind_and_shapes(node: NodeProto) -> Hashable:
        return kind(node), tuple(map(search.shapes.get, (*node.input, *node.output)))

    def ends(edges: Iterable[tuple[NodeProto, NodeProto]]) -> list[NodeProto]:
        return [node for edge in edges for node in edge]

    # The other nodes only compute weights and shapes.
    layers = [node for node in sketch.nodes if key(node) in sketch.varying]
    edges = [(sketch.makers[n], node) for node in sketch.nodes for n in reads(node) if n in sketch.makers]
    flows = [edge for edge in edges if key(edge[0]) in sketch.varying]
    tiers = [
        (1.0, ends(edge for edge in edges if key(edge[0]) in needed or key(edge[1]) in needed)),
        (1.0, _one_of_each(layers, kind)),
        (0.3, ends(_one_of_each(flows, lambda edge: (edge[0].op_type, edge[1].op_type)))),
        (0.1, ends(_one_of_each(flows, lambda edge: tuple(map(kind, edge))))),
        (0.1, _one_of_each(layers, kind_and_shapes)),
        (0.05, layers),
        (0.05, _one_of_each(sketch.nodes, kind)),
        (0.02, list(sketch.nodes)),
    ]
    suspicion: dict[str, float] = {}
    for share, nodes in tiers:
        new = [
            name for name in dict.fromkeys(map(key, nodes)) if name not in suspicion and name not in needed
        ]
        suspicion |= {name: share / len(new) for name in new}
    return suspicion


def _one_of_each(items: Iterable[Item], kind: Callable[[Item], Hashable]) -> list[Item]:
    first: dict[Hashable, Item] = {}
    for item in items:
        first.setdefault(kind(item), item)
    return list(first.values())
