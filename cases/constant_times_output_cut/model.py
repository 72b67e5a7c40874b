from tidl_regress.graphs import constant_layout, input_shape, weights
from tidl_regress.offload import leaves_subgraph
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["features, y", "y"], "rows": [6, 8]}


def toy(outputs="features, y", rows=6):
    return spelt_out("features = Relu(x) [mix] y = MatMul(w, features)", outputs, w=weights(rows, 8))


def trigger(node, config):
    if not constant_layout(node, 0) or input_shape(node, 1)[-3:-2] in {(), (1,)}:
        return False
    is_one_matrix = sum(size > 1 for size in input_shape(node)) <= 2
    return is_one_matrix and leaves_subgraph(node, 1, config)


rewrite = fence_inputs
