"""Cuts the accepted nodes into subgraphs, as each era of the importer does."""

import math
from collections import deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import groupby

from tidl_regress.graphs.nodes import Node
from tidl_regress.offload.layer import Setup

MAX_SUBGRAPHS = 16
_NO_OPS = {"Cast", "Flatten", "Reshape", "Squeeze", "Unsqueeze"}

Group = list[Node]


class Partition:
    """`subgraphs` is the result; `dropped` says why an accepted node is in none."""

    def __init__(
        self, nodes: Sequence[Node], refused: Collection[Node], fused: Mapping[Node, Group], setup: Setup
    ) -> None:
        """`fused` leads from each member of a pattern to all of them."""
        self._fused, self._setup = fused, setup
        self.dropped: dict[Node, str] = {}
        since = setup.release.since
        ordered = _breadth_first(nodes) if since("11.0") else nodes
        groups = list(self._runs(ordered, refused))
        if since("11.0"):
            groups = [kept for group in groups if (kept := self._without_no_ops(group))]
        groups = _with_first_merged(_merged(groups))
        if since("11_02_12_00"):
            groups = self._without_scalar_exits(groups, ordered)
        if since("11_00_06_00"):
            groups = [part for group in groups for part in self._split(group)]
        self.subgraphs = self._within_limit(groups)

    def _runs(self, ordered: Sequence[Node], refused: Collection[Node]) -> Iterator[Group]:
        """Consecutive accepted nodes, connected or not. A pattern joins whole, at its first node."""
        place = {node: index for index, node in enumerate(ordered)}
        placed: set[Node] = set()
        for is_refused, nodes in groupby(ordered, refused.__contains__):
            run: Group = []
            for node in () if is_refused else nodes:
                if node not in placed:
                    members = sorted(self._fused.get(node, [node]), key=place.__getitem__)
                    placed.update(members)
                    run += members
            if run:
                yield run

    def _without_no_ops(self, group: Group) -> Group:
        no_ops = _NO_OPS
        if self._setup.release.since("11_02_16_00"):
            no_ops = _NO_OPS - {"Cast"} | {"CastLike"}
        idle = [node for node in group if node.op_type in no_ops]
        if len(idle) == len(group):
            self.dropped |= dict.fromkeys(idle, "Subgraph does not have any compute node")
        elif self._setup.release.since("11_02_12_00"):
            members = set(group)
            isolated = [
                node for node in idle if members.isdisjoint([*node.predecessors(), *node.successors()])
            ]
            self.dropped |= dict.fromkeys(isolated, "Subgraph have isolated non compute node")
        return [node for node in group if node not in self.dropped]

    def _without_scalar_exits(self, groups: list[Group], ordered: Sequence[Node]) -> list[Group]:
        """TIDL would hand a scalar to Arm as a vector. Going backwards, one pass settles every chain."""
        offloaded = {node for group in groups for node in group}
        for node in reversed(ordered):
            scalars = [value for value in node.outputs if value.shape is not None and not value.shape.dims]
            if node in offloaded and not all(offloaded.issuperset(value.consumers()) for value in scalars):
                offloaded.remove(node)
                self.dropped[node] = "Scalar (0-dim) output consumed by non-TIDL node, denying"
        return [kept for group in groups if (kept := [node for node in group if node in offloaded])]

    def _split(self, group: Group) -> Iterator[Group]:
        """Into near-equal parts, none of which ends on a member of a pattern."""
        most = self._setup.advanced("max_num_subgraph_nodes")
        if most <= 0:
            most = 2048 if self._setup.advanced("prequantized_model") else 864
        share = len(group) // math.ceil(len(group) / most)
        start = 0
        while start + share < len(group):
            ends = (end for end in range(start + share, start - 1, -1) if group[end] not in self._fused)
            end = next(ends, start + share) + 1
            yield group[start:end]
            start = end
        if start < len(group):
            yield group[start:]

    def _within_limit(self, groups: list[Group]) -> list[Group]:
        limit = max(0, min(self._setup.number("max_num_subgraphs"), MAX_SUBGRAPHS))
        kept = groups
        if self._setup.release.since("11.0"):
            # Ties are cut from the end, so several early small groups can push out a large late one.
            sizes = [*map(self._size, groups)]
            largest = sorted(sizes, reverse=True)[:limit]
            kept = [group for group, size in zip(groups, sizes, strict=True) if size in largest]
        kept = kept[:limit]
        staying = {node for group in kept for node in group}
        reason = f"Number of subgraphs generated ({len(groups)}) > max_num_subgraphs({limit})"
        self.dropped |= {node: reason for group in groups for node in group if node not in staying}
        return kept

    def _size(self, group: Group) -> int:
        """A pattern counts as one node. The importer notes that by name, so nameless nodes all count."""
        return len({self._fused.get(node, [node])[0] if node.name else node for node in group})


def _breadth_first(nodes: Sequence[Node]) -> list[Node]:
    """The next node without a producer starts only when all that the earlier ones lead to is done."""
    place = {node: index for index, node in enumerate(nodes)}
    waiting = {
        node: len({value for value in node.inputs if value is not None and value.producer() is not None})
        for node in nodes
    }
    ordered: list[Node] = []
    for root in [node for node in nodes if not waiting[node]]:
        queue = deque([root])
        while queue:
            ordered.append(node := queue.popleft())
            for value in node.outputs:
                for consumer in sorted(filter(place.__contains__, value.consumers()), key=place.__getitem__):
                    waiting[consumer] -= 1
                    if not waiting[consumer]:
                        queue.append(consumer)
    return ordered


def _merged(groups: list[Group]) -> list[Group]:
    """A group joins the one that makes all that it reads.

    The importer compares every pair and starts again after each merge. Since a group reads only from
    earlier ones, one pass in order ends the same way.
    """
    merged: list[Group] = []
    home: dict[Node | None, int] = {}
    for group in groups:
        sources = {home.get(maker) for maker in _makers(group).difference(group)}
        if merged and not sources and _is_self_contained(group):
            sources = {0}
        index = sources.pop() if len(sources) == 1 else None
        if index is None:
            index = len(merged)
            merged.append([])
        merged[index] += group
        home |= dict.fromkeys(group, index)
    return merged


def _with_first_merged(groups: list[Group]) -> list[Group]:
    """A first group that needs nothing joins the second, unless Arm reads it: that could close a cycle."""
    offloaded = {node for group in groups for node in group}
    while len(groups) > 1 and _is_self_contained(first := groups[0]):
        if not all(offloaded.issuperset(node.successors()) for node in first):
            break
        groups = _merged([groups[1] + first, *groups[2:]])
    return groups


def _makers(group: Group) -> set[Node | None]:
    """Of its variable inputs. None stands for the graph's inputs."""
    values = (value for node in group for value in node.inputs if value is not None)
    return {value.producer() for value in values if value.const_value is None}


def _is_self_contained(group: Group) -> bool:
    """It is a chain that starts from constants alone, so any group may take it."""
    makers = _makers(group)
    return bool(makers) and makers.issubset(group)
