from tidl_regress.graphs import floats, gives_model_output, producer
from tidl_regress.graphs.affine import affine_layer, changes_nothing, source
from tidl_regress.graphs.fusions import swish
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"factor": 2.0, "size": 1}
PARAMETERS = {"factor": [1.0, 2.0], "activation": ["Relu", "Swish"], "size": [1, 8]}


def toy(factor=1.0, activation="Relu", size=1):
    active = (
        "active = Relu(scaled)" if activation == "Relu" else "gate = Sigmoid(scaled) active = Mul(x, gate)"
    )
    return spelt_out(f"scaled = Mul(x, k) {active} y = Tanh(active)", k=floats(*[factor] * size))


def trigger(node, config):
    if node.op_type == "Mul":
        nodes = swish(node)
    else:
        nodes = [] if has_other_readers(node) or not producer(node) else affine_layer(producer(node))
        nodes = nodes if all(map(changes_nothing, nodes)) else []
    # A layer that is the whole model is kept.
    return bool(nodes) and not (source(nodes[0]) is None and gives_model_output(node))


rewrite = fence_inputs
