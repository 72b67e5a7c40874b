"""What a release will make of a model."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import onnx_ir as ir

from tidl_regress.graphs.answers import unchanging
from tidl_regress.graphs.nodes import Node, label
from tidl_regress.offload.assumptions import assumptions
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


@unchanging()
def predict(model: ir.Model, config: Config, *, with_assumptions: bool = True) -> Prediction:
    """The model comes from `graphs.view.view`. The data of its weights is not read."""
    setup = Setup.of(config)
    layers = {node: Layer(node, setup) for node in model.graph}
    patterns = patterns_of(setup.release, config.options.flow)
    fused = {node: found for found in find_patterns(layers, patterns) for node in found}
    refused, fatal = _check((layers[node] for node in layers if node not in fused), config.options.flow)

    if config.options.flow is Flow.TIDLRT:
        whole = [node for node in layers if node not in refused]
        subgraphs, on_arm, errors = [whole] if whole else [], refused, refused | fatal
    else:
        partition = Partition(list(layers), refused, fused, setup)
        subgraphs, on_arm = partition.subgraphs, refused | partition.dropped
        errors = {node: message for node, message in fatal.items() if node not in on_arm}

    def by_name(messages: Mapping[Node, str]) -> dict[str, str]:
        return {label(node): messages[node] for node in layers if node in messages}

    reasons = by_name(on_arm)
    placement = Placement(tuple(tuple(map(label, subgraph)) for subgraph in subgraphs), tuple(reasons))
    offloaded = [layer for node, layer in layers.items() if node not in on_arm and node not in fused]
    is_cut = config.options.flow is not Flow.TIDLRT and bool(on_arm) and len(refused) < len(layers)
    assumed = assumptions(config.release, setup, offloaded, [layers[node] for node in refused], is_cut)
    stated = tuple(assumed) if with_assumptions else ()
    return Prediction(placement, reasons, by_name(errors), stated, frozenset(map(label, refused)))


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
