"""The nodes that are predicted to stay on Arm, in groups that share an operator, a reason and a way out."""

from collections import defaultdict

from tidl_regress.graphs.nodes import Node, label
from tidl_regress.graphs.shapes import unfixed_inputs
from tidl_regress.offload import OPERATORS, Prediction
from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.rules.every_node import lacks_shape
from tidl_regress.options import Config
from tidl_regress.scan.network import Network
from tidl_regress.scan.result import ArmGroup


def arm_groups(network: Network, prediction: Prediction, config: Config) -> tuple[ArmGroup, ...]:
    """The largest first."""
    groups, setup = defaultdict(list), Setup.of(config)
    computed = network.computes_constants if prediction.reasons else frozenset()
    for node in network.viewed.graph if prediction.reasons else ():
        if reason := prediction.reasons.get(name := label(node)):
            if name not in prediction.refused:
                key = "", nameless(reason, name), "It follows from the other nodes on Arm."
            elif is_denied(Layer(node, setup)):
                key = node.op_type, nameless(reason, name), "Your options ask for that."
            elif node in computed:
                key = "", "They only compute constants and shapes", "`fix` folds them."
            elif lacks_shape(Layer(node, setup)):
                key = "", "Unknown input dimension, not supported by TIDL", _for_shapes(network)
            else:
                key = node.op_type, nameless(reason, name), _way_out(Layer(node, setup), computed)
            groups[key].append(node)
    found = (
        ArmGroup({label(node): node.op_type for node in nodes}, reason, way_out)
        for (_, reason, way_out), nodes in groups.items()
    )
    return tuple(sorted(found, key=lambda group: -len(group.nodes)))


def on_arm(operator: str) -> str:
    """The step that looks for another form of this operator."""
    return f"{operator} on Arm"


def nameless(message: str, name: str) -> str:
    """TI's message without the node's name, so that like nodes share it."""
    for words, without in (
        (f" for node {name}", ""),
        (f"Node {name} ", "Node "),
        (f" in layer {name} ", " "),
    ):
        message = message.replace(words, without)
    return message


def is_denied(layer: Layer) -> bool:
    lists, name = layer.setup.lists, label(layer.node)
    is_left_out = bool(allowed := lists["allow_list:layer_name"]) and name not in allowed
    types = lists["deny_list"] | lists["deny_list:layer_type"]
    return is_left_out or layer.node.op_type in types or name in lists["deny_list:layer_name"]


def _for_shapes(network: Network) -> str:
    folding = "`fix` folds the shape arithmetic that hides their shapes."
    return (
        f"Give the inputs fixed shapes with --shape. {folding}" if unfixed_inputs(network.model) else folding
    )


def _way_out(layer: Layer, computed: frozenset[Node]) -> str:
    from tidl_regress.rewrites.forms import (
        FORMS,  # Slow to load, and only a model with nodes on Arm needs it.
    )

    node, support = layer.node, OPERATORS.get(layer.node.op_type)
    if node.op_type == "Dropout" or not computed.isdisjoint(node.predecessors()):
        return "`fix` folds what it reads into constants, and drops what does nothing."
    ways = ["`fix` tries equivalent forms."] if node.op_type in FORMS and not node.domain else []
    if support and not layer.setup.release.since(support.since):
        ways.append(f"TIDL takes {node.op_type} from {support.since} on.")
    return " ".join(ways) or "No equivalent form is known. Replace it, or compute it outside the model."
