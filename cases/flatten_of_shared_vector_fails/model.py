from tidl_regress.graphs import input_shape, output_shape, parse
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import as_reshape

TWIN = {"second": "y"}
PARAMETERS = {"second": ["row", "y"]}


def toy(second="row"):
    body = f"row = Relu(x) flat = Flatten<axis=1>(row) y = Tanh(flat) z = Sigmoid({second})"
    return parse(f"toy (float[1,16] x) => (y, z) {{ {body} }}")


def trigger(node, config):
    shape = input_shape(node)
    return bool(shape) and output_shape(node) == (1, shape[-1]) and has_other_readers(node)


rewrite = as_reshape
