"""How a node's small operands reach TIDL's parsers, for the cases in which a parser drops one."""

from tidl_regress.graphs import Node, input_shape, is_foldable
from tidl_regress.graphs.nodes import input_value
from tidl_regress.options import Config
from tidl_regress.outcome import Flow


def reaches_importer_as_variable(node: Node, index: int, config: Config) -> bool:
    """Under ONNX Runtime, a node with a variable of no axes stays on Arm."""
    if input_value(node, index) is None or is_foldable(node, index):
        return False
    return config.options.flow is Flow.TIDLRT or bool(input_shape(node, index))
