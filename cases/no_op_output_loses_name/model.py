from tidl_regress.graphs import input_shape, output_shape, parse, window
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.offload import ends_subgraph, starts_subgraph
from tidl_regress.rewrites.fences import as_reshape

TWIN = {"size": 2}
PARAMETERS = {"size": [1, 2]}


def toy(size=1):
    body = "active = Relu(x) y = GlobalAveragePool(active) z = Tanh(active)"
    return parse(f"toy (float[1,16,{size},{size}] x) => (y, z) {{ {body} }}")


def trigger(node, config):
    shape = input_shape(node)
    if not shape or shape != output_shape(node) or node.inputs[0].dtype != node.outputs[0].dtype:
        return False
    if node.op_type == "AveragePool" and {*shape[2:], *window(node).kernel} != {1}:
        return False
    is_alone = node.op_type != "Cast" and starts_subgraph(node, config)
    return (is_alone or has_other_readers(node)) and ends_subgraph(node, config)


rewrite = as_reshape
