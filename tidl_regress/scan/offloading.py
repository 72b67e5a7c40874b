"""Searches for a form of the nodes on Arm that the target is predicted to take."""

import math
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace

from tidl_regress.graphs import fusions
from tidl_regress.graphs.nodes import Node, input_shape, label, output_shape, static_shape
from tidl_regress.graphs.products import macs_of
from tidl_regress.offload import Prediction, predict
from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.operators import UNCHECKED_SINCE
from tidl_regress.options import Config
from tidl_regress.rewrites import CannotRewrite, Rewrite
from tidl_regress.rewrites.defaults import Defaults
from tidl_regress.rewrites.forms import FORMS
from tidl_regress.rewrites.replacement import was_begun_on
from tidl_regress.scan.arm import is_denied, nameless
from tidl_regress.scan.network import Network, rewritten
from tidl_regress.scan.result import AppliedRewrite

DEPTH = 4
"""How many forms may build on one another."""
C7X_ADVANTAGE = 256
"""MACs on the C7x that cost about as much as one operation on Arm. An estimate from their widths."""
HANDOVER = 16
"""Operations on Arm for each value that leaves or enters a subgraph, and is copied and converted."""
SLIGHT = 0.1
"""A share of the model's MACs that is always worth one subgraph less."""


@dataclass(frozen=True)
class Detour:
    network: Network
    changes: tuple[AppliedRewrite, ...]


@dataclass
class FormSearch:
    config: Config
    dead_ends: set[Hashable] = field(default_factory=set)
    """The kinds of node for which a deeper search has failed. Without it, the time would be exponential."""
    objections: list[str] = field(default_factory=list)
    """Why the forms that were passed over would not do."""
    declined: str = "no equivalent form is known"
    """The last word of a form that did not apply at all."""

    def detours(self, network: Network, nodes: Collection[Node], depth: int = DEPTH) -> Iterator[Detour]:
        """Each takes some of these nodes, which have one operator, off Arm and leaves no new node there."""
        forms, names = FORMS.get(next(iter(nodes)).op_type, ()), set(map(label, nodes))
        trial = replace(network)
        for form in forms:
            found = self._applied(form, trial, names)
            # Most forms decline at a glance, and a copy of the graph is dear.
            if found or was_begun_on(trial.viewed.graph):
                trial = replace(network)
            if not found:
                continue
            try:
                found = self._settled(network, found, depth)
                _require_worth_it(network, found)
            except CannotRewrite as objection:
                self.objections.append(str(objection))
            else:
                yield found

    def _applied(self, form: Rewrite, trial: Network, names: Collection[str]) -> Detour | None:
        done = []
        with Defaults(trial.model, trial.viewed).hidden():
            for node in [node for node in trial.viewed.graph if label(node) in names]:
                name = label(node)
                try:
                    if node.graph is not None:
                        form(node, self.config)
                    done.append(name)
                except CannotRewrite as reason:
                    self.declined = str(reason)
        if not done:
            return None
        return Detour(rewritten(trial), (AppliedRewrite(form.summary, nodes=tuple(done)),))

    def _settled(self, start: Network, found: Detour, depth: int) -> Detour:
        """With further forms for the new nodes that are refused in their turn."""
        others = set(map(label, start.viewed.graph)).difference(found.changes[0].nodes)
        while True:
            prediction = predict(found.network.viewed, self.config, with_assumptions=False)
            stuck = [n for n in unwelcome(found.network, prediction, self.config) if label(n) not in others]
            if not stuck:
                return found
            kinds = {node: _kind(node, prediction) for node in stuck}
            hopeless = [
                n for n in stuck if n.op_type not in FORMS or kinds[n] in self.dead_ends or depth == 1
            ]
            first, further = (hopeless or stuck)[0], None
            if not hopeless:
                alike = [node for node in stuck if kinds[node] == kinds[first]]
                further = next(
                    FormSearch(self.config, self.dead_ends).detours(found.network, alike, depth - 1), None
                )
            if further is None:
                self.dead_ends.update([] if hopeless else [kinds[first]])
                raise CannotRewrite(f"it would need {first.op_type}, in a form that is refused too")
            found = Detour(further.network, found.changes + further.changes)


def unwelcome(network: Network, prediction: Prediction, config: Config) -> list[Node]:
    """The nodes that TIDL refuses, or accepts unchecked and may fail on. Not those that the user denies."""
    setup, graph = Setup.of(config), network.viewed.graph
    unchecked = {op for op in UNCHECKED_SINCE if not config.release.since("10.0")} - {"Cast", "Identity"}
    fused = {
        member
        for last in (network.nodes(["Div", "Mul"]) if unchecked else ())
        for member in fusions.layer_norm(last) or fusions.gelu(last)
    }
    return [
        node
        for node in graph
        if label(node) in prediction.refused or (node.op_type in unchecked and node not in fused)
        if not is_denied(Layer(node, setup))
    ]


def grouped(nodes: Iterable[Node], key: Callable[[Node], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for node in nodes:
        groups[key(node)].append(label(node))
    return list(groups.values())


def geometry(node: Node) -> Hashable:
    """Equal for nodes that the same form suits."""
    return str(node.attributes), tuple(map(static_shape, (*node.inputs, *node.outputs)))


def macs(nodes: Iterable[Node]) -> int | None:
    """Multiply-accumulates in the convolutions and matrix products. None where a shape is unknown."""
    counts = list(map(macs_of, nodes))
    return None if None in counts else sum(filter(None, counts))


def _kind(node: Node, prediction: Prediction) -> Hashable:
    return (
        node.op_type,
        len(input_shape(node)),
        nameless(prediction.reasons.get(label(node), ""), label(node)),
    )


def _require_worth_it(start: Network, found: Detour) -> None:
    before, after = macs(start.nodes(())) or 0, macs(found.network.nodes(())) or 0
    moved = [node for node in start.viewed.graph if label(node) in found.changes[0].nodes]
    values = sum(math.prod(input_shape(node)) + math.prod(output_shape(node)) for node in moved)
    if after - before > max(SLIGHT * before, C7X_ADVANTAGE * ((macs(moved) or 0) + HANDOVER * values)):
        raise CannotRewrite(f"it would add {after - before:,} MACs, so Arm is the cheaper place")
