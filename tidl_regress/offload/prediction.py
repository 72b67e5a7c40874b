"""What a release will make of a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import onnx_ir as ir

from tidl_regress.graphs.affine import OnArm
from tidl_regress.graphs.answers import answered_once, unchanging
from tidl_regress.graphs.nodes import Node, label
from tidl_regress.offload.assumptions import assumptions, doubts
from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.partition import Partition
from tidl_regress.offload.patterns import find_patterns, patterns_of
from tidl_regress.offload.rule import stopping
from tidl_regress.offload.rules import in_force
from tidl_regress.options import Config
from tidl_regress.outcome import Flow, Placement


@dataclass(frozen=True)
class Prediction:
    placement: Placement
    reasons: Mapping[str, str]
    """Why each node on Arm is there."""
    errors: Mapping[str, str]
    """The nodes that will fail the compile, with the message."""
    assumed: tuple[str, ...]
    """What had no source for this release, and what stood in for it."""
    refused: frozenset[str] = frozenset()
    """The nodes that are on Arm for a fault of their own, and not for how the graph was cut."""
    doubted: frozenset[str] = frozenset()
    """The nodes on Arm whose place rests on what is assumed."""


class _Cut:
    """Where the nodes of a graph go."""

    def __init__(self, graph: ir.Graph, config: Config) -> None:
        setup, flow = Setup.of(config), config.options.flow
        self.layers = layers = {node: Layer(node, setup) for node in graph}
        patterns = patterns_of(setup.release, flow)
        self.fused = {node: found for found in find_patterns(layers, patterns) for node in found}
        self.refused, fatal = _check((layers[node] for node in layers if node not in self.fused), flow)
        if flow is Flow.TIDLRT:
            whole = [node for node in layers if node not in self.refused]
            self.subgraphs, self.on_arm = [whole] if whole else [], self.refused
            self.errors = self.refused | fatal
        else:
            partition = Partition(list(layers), self.refused, self.fused, setup)
            self.subgraphs, self.on_arm = partition.subgraphs, self.refused | partition.dropped
            self.errors = {node: message for node, message in fatal.items() if node not in self.on_arm}

    @cached_property
    def places(self) -> dict[Node, int]:
        return {node: index for index, subgraph in enumerate(self.subgraphs) for node in subgraph}


_cut = answered_once(_Cut)


@unchanging()
def predict(model: ir.Model, config: Config, *, with_assumptions: bool = True) -> Prediction:
    """The model comes from `graphs.view.view`. The data of its weights is not read."""
    cut, setup = _cut(model.graph, config), Setup.of(config)
    layers, refused, on_arm = cut.layers, cut.refused, cut.on_arm

    def by_name(messages: Mapping[Node, str]) -> dict[str, str]:
        return {label(node): messages[node] for node in layers if node in messages}

    reasons = by_name(on_arm)
    placement = Placement(tuple(tuple(map(label, subgraph)) for subgraph in cut.subgraphs), tuple(reasons))
    prediction = Prediction(placement, reasons, by_name(cut.errors), (), frozenset(map(label, refused)))
    if not with_assumptions:
        return prediction
    offloaded = [layer for node, layer in layers.items() if node not in on_arm and node not in cut.fused]
    is_cut = config.options.flow is not Flow.TIDLRT and bool(on_arm) and len(refused) < len(layers)
    general = list(assumptions(config.release, setup, is_cut))
    single = list(doubts(setup, offloaded, [layers[node] for node in refused]))
    assumed = tuple(dict.fromkeys([*general, *(words for _, words in single)]))
    # A node that is refused for a fault of its own stays on Arm wherever the others go.
    sure = () if general else refused.keys() - {layer.node for layer, _ in single}
    doubted = frozenset(label(node) for node in on_arm if assumed and node not in sure)
    return replace(prediction, assumed=assumed, doubted=doubted)


def apart_from(node: Node, config: Config) -> OnArm:
    """Asks whether another node runs outside the subgraph of this one. None does, if this one stays on Arm.

    The importer sees one subgraph at a time, so none of its passes joins two such nodes.
    """

    def is_apart(other: Node) -> bool:
        places = {} if node.graph is None else _cut(node.graph, config).places
        return node in places and places.get(other) != places[node]

    return is_apart


def _check(layers: Iterable[Layer], flow: Flow) -> tuple[dict[Node, str], dict[Node, str]]:
    """The messages for the nodes that are refused, and for those that are accepted and fail later."""
    refused: dict[Node, str] = {}
    fatal: dict[Node, str] = {}
    for layer in layers:
        for rule in stopping(in_force(layer.node.op_type, layer.setup.target, layer.setup.bits), layer):
            if not (rule.misses_config_files and flow is Flow.TIDLRT):
                (fatal if rule.fatal else refused)[layer.node] = rule.message.format_map(layer)
                break
    return refused, fatal
