"""Keeps TIDL's importer from merging two nodes.

A Reshape that changes nothing stands between them while it merges. It then removes the Reshape.
"""

import numpy as np
import onnx_ir as ir

from tidl_regress.graphs.affine import changes_nothing
from tidl_regress.graphs.nodes import Node, label, output_shape, static_shape, variable_inputs
from tidl_regress.options import Config
from tidl_regress.rewrites.base import require, rewrite
from tidl_regress.rewrites.replacement import Replacement, fresh_name, new_constant


@rewrite(exact=True)
def fence_inputs(node: Node, config: Config) -> None:
    """Put a Reshape that changes nothing before the node, so that the importer does not merge it."""
    Replacement(node)  # for its refusals; the node itself stays, since it may have several outputs
    graph, values = node.graph, dict.fromkeys(variable_inputs(node))
    assert graph is not None
    require(all(map(static_shape, values)), "its shapes are not known")
    for value in values:
        shape = new_constant(fresh_name(graph, "shape"), np.array(static_shape(value), np.int64))
        graph.register_initializer(shape)
        fence = ir.node("Reshape", [value, shape], name=fresh_name(graph, f"{label(node)}_fence"))
        same = fence.outputs[0]
        same.name, same.shape, same.type = fence.name, value.shape, value.type
        graph.insert_before(node, fence)
        for index in [at for at, each in enumerate(node.inputs) if each is value]:
            node.replace_input_with(index, same)


@rewrite(exact=True)
def fence_output(node: Node, config: Config) -> None:
    """Put a Reshape that changes nothing after the node, so that the importer does not look past it."""
    new = Replacement(node)
    new.finish(new.reshape(new.again(), output_shape(node)))


@rewrite(exact=True)
def copy_output(node: Node, config: Config) -> None:
    """Copy the result with a LeakyRelu of slope 1, which the importer does not remove."""
    new = Replacement(node)
    new.floats(1)  # refuses integers
    new.finish(new.op("LeakyRelu", new.again(), alpha=1.0))


@rewrite(exact=True)
def as_reshape(node: Node, config: Config) -> None:
    """Write it as a Reshape."""
    new = Replacement(node)
    is_same = output_shape(node) == static_shape(new.x) and new.x.dtype == node.outputs[0].dtype
    is_copy = is_same and node.op_type in {"GlobalAveragePool", "Cast"}
    require(node.op_type in {"Flatten", "Squeeze"} or is_copy or changes_nothing(node), "it changes values")
    new.finish(new.reshape(variable_inputs(node)[0], output_shape(node)))
