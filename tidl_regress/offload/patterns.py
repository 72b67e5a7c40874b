"""Groups of nodes that TIDL takes as one layer, even if it would refuse them one by one."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cache, cached_property
from itertools import pairwise

from tidl_regress.graphs.nodes import Node
from tidl_regress.offload.layer import C, H, Layer, W, aligned
from tidl_regress.offload.rule import NARROW_MMA, within
from tidl_regress.offload.rules.every_node import lacks_shape
from tidl_regress.outcome import Flow
from tidl_regress.targets import Release

Match = Mapping[str, Layer]
"""The nodes of a pattern, by their names in it."""


@dataclass(frozen=True)
class Pattern:
    chains: str
    """Each node feeds the next, up to a semicolon. A digit tells nodes of one type apart.

    The search starts at the first node; every later chain begins or ends at a node that is already named.
    """
    holds: Callable[[Match], object] = lambda match: True
    """What it asks beyond its shape."""
    open_inputs: str = ""
    """The inner nodes that also read a variable from outside the pattern."""
    in_a_row: bool = False
    """Matched on neighbours in the list of nodes, whatever their edges and shapes."""
    _: KW_ONLY
    releases: tuple[tuple[str | None, str | None], ...]
    """Since and until, for each stretch in which it is matched."""
    flow: Flow | None = None
    """The only one that matches it, if there is one."""

    @cached_property
    def edges(self) -> list[tuple[str, str]]:
        """In an order in which one end of each is already named."""
        edges: list[tuple[str, str]] = []
        for chain in map(str.split, self.chains.split(";")):
            forwards = not edges or any(chain[0] in edge for edge in edges)
            edges += list(pairwise(chain))[:: 1 if forwards else -1]
        return edges

    @cached_property
    def first(self) -> str:
        return self.edges[0][0]

    @cached_property
    def op_types(self) -> set[str]:
        return {_op_type(name) for edge in self.edges for name in edge}

    @cached_property
    def _starts_midway(self) -> bool:
        return any(target == self.first for _, target in self.edges)

    def towards_first(self, node: Node) -> Iterator[Node]:
        """The neighbours through which a member may reach the first node."""
        near = (*node.predecessors(), *(node.successors() if self._starts_midway else ()))
        return (each for each in near if each.op_type in self.op_types)


@cache
def patterns_of(release: Release, flow: Flow) -> list[Pattern]:
    in_flow = (pattern for pattern in PATTERNS if pattern.flow in {None, flow})
    return [pattern for pattern in in_flow if any(within(release, *ends) for ends in pattern.releases)]


def find_patterns(layers: Mapping[Node, Layer], patterns: Iterable[Pattern]) -> Iterator[list[Node]]:
    """The nodes of each match. No node is in two."""
    starting_at: dict[str, list[Pattern]] = {}
    for pattern in patterns:
        starting_at.setdefault(_op_type(pattern.first), []).append(pattern)
    taken: set[Node] = set()
    nodes = list(layers)
    for place, node in enumerate(nodes):
        for pattern in starting_at.get(node.op_type, ()):
            named = (
                _in_a_row(pattern, nodes, place) if pattern.in_a_row else _connected(pattern, node, layers)
            )
            if named and taken.isdisjoint(named.values()):
                # The right shape is enough to keep the nodes from starting another pattern.
                taken.update(named.values())
                if pattern.holds({name: layers[member] for name, member in named.items()}):
                    yield list(named.values())


def is_fused(layer: Layer) -> bool:
    """Whether a node is in a pattern. Only its surroundings are searched."""
    for pattern in patterns_of(layer.setup.release, layer.setup.options.flow):
        near = {layer.node} if layer.node.op_type in pattern.op_types else set()
        for _ in pattern.edges if near else ():
            near |= {each for node in near for each in pattern.towards_first(node)}
        for start in (node for node in near if node.op_type == _op_type(pattern.first)):
            layers = {
                node: Layer(node, layer.setup) for node in (_follow_edges(pattern, start) or {}).values()
            }
            if any(layer.node in found for found in find_patterns(layers, [pattern])):
                return True
    return False


def _op_type(name: str) -> str:
    return name.rstrip("0123456789")


def _in_a_row(pattern: Pattern, nodes: Sequence[Node], start: int) -> dict[str, Node] | None:
    names = pattern.chains.split()
    row = nodes[start : start + len(names)]
    fits = [node.op_type for node in row] == [*map(_op_type, names)]
    return dict(zip(names, row, strict=True)) if fits else None


def _connected(pattern: Pattern, start: Node, layers: Mapping[Node, Layer]) -> dict[str, Node] | None:
    named = _follow_edges(pattern, start)
    if not named or not _is_closed(pattern, named):
        return None
    # A node without a layer is in the body of an If or a Loop.
    return named if all(node in layers and not lacks_shape(layers[node]) for node in named.values()) else None


def _follow_edges(pattern: Pattern, start: Node) -> dict[str, Node] | None:
    named = {pattern.first: start}
    for source, target in pattern.edges:
        if source in named and target in named:
            if named[source] not in named[target].predecessors():
                return None
            continue
        name, near = (
            (target, named[source].successors())
            if source in named
            else (source, named[target].predecessors())
        )
        found = next(
            (node for node in near if node.op_type == _op_type(name) and node not in named.values()), None
        )
        if found is None:
            return None
        named[name] = found
    return named


def _is_closed(pattern: Pattern, named: Mapping[str, Node]) -> bool:
    """No inner node has a consumer or a variable input that the pattern does not mention."""
    consumers = Counter(source for source, _ in pattern.edges)
    inputs = Counter([*(target for _, target in pattern.edges), *pattern.open_inputs.split()])
    return all(len(named[name].successors()) == count for name, count in consumers.items()) and all(
        sum(bool(value and (value.producer() or value.is_graph_input())) for value in named[name].inputs)
        == count
        for name, count in inputs.items()
    )


def _is_shuffle(match: Match) -> bool:
    """Of channels, or of channels into pixels."""
    split, order, joined = (
        match["Reshape"].values(1),
        match["Transpose"].attribute("perm"),
        match["Reshape2"].values(1),
    )
    if order == (0, 2, 1, 3, 4):
        return len(joined) == 4 and split[3:] == joined[2:]
    if order != (0, 1, 4, 2, 5, 3) or len(split) != 6 or match["Reshape"].setup.soc.name in NARROW_MMA:
        return False
    _, channels, block, other_block, height, width = split
    return block == other_block in {2, 4, 8} and joined[1:] == (channels, height * block, width * block)


def _is_layer_norm(match: Match) -> bool:
    means = match["ReduceMean"], match["ReduceMean2"]
    return (
        all([*map(mean.from_end, mean.attribute("axes", ()))] == [W] for mean in means)
        and match["Sub"].node.inputs[0] is means[0].node.inputs[0]
        and match["Pow"].values(1) == (2,)
        and match["Div"].node.inputs[0] is match["Sub"].node.outputs[0]
    )


def _is_gelu(match: Match) -> bool:
    def has_constant(name: str, number: float) -> bool:
        found = [value for index in match[name].constants for value in match[name].values(index)]
        return len(found) == 1 and math.isclose(found[0], number, rel_tol=1e-7)

    return (
        all(map(has_constant, ("Div", "Add", "Mul2"), (math.sqrt(2), 1, 0.5)))
        and match["Div"].node.inputs[0] in match["Mul"].node.inputs
    )


def _is_patch_merging(match: Match) -> bool:
    """Every second row and column, from each of the four corners of a 2x2 patch."""
    slices = [match[f"Slice{number}"] for number in range(1, 9)]
    wanted = [(0, C), (0, H), (1, C), (0, H), (0, C), (1, H), (1, C), (1, H)]
    # An axis that is counted from the end is not recognised.
    return all(
        (each.values(1), each.values(3), each.values(4)) == ((start,), (each.rank + axis,), (2,))
        for each, (start, axis) in zip(slices, wanted, strict=True)
    )


def _has_four_corners(match: Match) -> bool:
    """Patch merging, with its corners in any order."""
    slices = [match[f"Slice{number}"] for number in range(1, 9)]
    starts = {
        rows.values(1) + columns.values(1) for rows, columns in zip(slices[::2], slices[1::2], strict=True)
    }
    steps = [(each.values(3), each.values(4)) for each in slices]
    return (
        starts == {(0, 0), (1, 0), (0, 1), (1, 1)}
        and steps == [((slices[0].rank + axis,), (2,)) for axis in (C, H)] * 4
    )


def _is_weighted_sum(match: Match) -> bool:
    """The product of deformable attention: a Mul that broadcasts along C only, summed along W."""
    first, second = match["Mul"].input_shape(0), match["Mul"].input_shape(1)
    differing = [axis for axis in range(-6, 0) if aligned(first)[axis] != aligned(second)[axis]]
    along_channels = (
        len(first) == len(second) and differing in ([], [C]) and 1 in {aligned(first)[C], aligned(second)[C]}
    )
    return (min(len(first), len(second)) < 3 or along_channels) and match["MatMul"].output_shape[W:] == (1,)


_OLD, _NEW = (None, "10.0"), ("10.0", None)
_DOCUMENTED_9 = ("9.1", "9.2")
"""The importer of 9.2 has no such pattern: it accepts the nodes one by one."""

PATTERNS = (
    Pattern("Reshape Transpose Reshape2", _is_shuffle, in_a_row=True, releases=(_OLD,)),
    Pattern("Reshape Transpose Reshape2", _is_shuffle, releases=(_NEW,)),
    Pattern("ScatterElements Reshape", in_a_row=True, releases=(_OLD,)),
    Pattern("ScatterElements Reshape", releases=(_NEW,)),
    # From 11.0 its nodes pass one by one, and the 11.2 importer no longer matches the usual export.
    Pattern("Div Erf Add Mul Mul2", _is_gelu, open_inputs="Mul", releases=(_DOCUMENTED_9, ("10.0", "11.0"))),
    Pattern("Clip Sub Clip2 Div Log; Clip Clip3 Div", releases=(("11.2", None),)),
    Pattern(
        "ReduceMean Sub Pow ReduceMean2 Add Sqrt Div; Sub Div",
        _is_layer_norm,
        open_inputs="Sub",
        releases=(_DOCUMENTED_9, _NEW),
    ),
    # The config-file flow fuses before it checks any node.
    Pattern(
        "Reshape Slice1 Slice2 Concat; Reshape Slice3 Slice4 Concat;"
        "Reshape Slice5 Slice6 Concat; Reshape Slice7 Slice8 Concat",
        _has_four_corners,
        releases=(("11.2", None),),
        flow=Flow.TIDLRT,
    ),
    # 11_02_04_00 collects three of the four branches backwards, and then finds their axes swapped.
    Pattern(
        "Reshape Slice1 Slice2 Concat; Slice3 Slice4 Concat; Slice5 Slice6 Concat; Slice7 Slice8 Concat;"
        "Reshape Slice3; Reshape Slice5; Reshape Slice7",
        _is_patch_merging,
        releases=(_DOCUMENTED_9, ("10.0", "11.2"), ("11_02_12_00", None)),
    ),
    Pattern(
        "Concat Mul Sub Reshape GridSample Mul2;"
        "Slice Add Div Unsqueeze Concat; Slice2 Add2 Div2 Unsqueeze2 Concat",
        open_inputs="GridSample Mul2",
        releases=(("11.0", None),),
    ),
    Pattern("Mul MatMul", _is_weighted_sum, releases=(("11.2", None),)),
)
