from tidl_regress.graphs import gives_model_output, input_shape, output_shape, parse
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import as_reshape

TWIN = {"size": 2}
PARAMETERS = {"size": [1, 2]}


def toy(size=1):
    body = "active = Relu(x) y = GlobalAveragePool(active) z = Tanh(active)"
    return parse(f"toy (float[1,16,{size},{size}] x) => (y, z) {{ {body} }}")


def trigger(node, config):
    is_copy = bool(input_shape(node)) and input_shape(node) == output_shape(node)
    is_copy = is_copy and node.inputs[0].dtype == node.outputs[0].dtype
    return is_copy and gives_model_output(node) and has_other_readers(node)


rewrite = as_reshape
