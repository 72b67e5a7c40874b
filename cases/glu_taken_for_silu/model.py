from tidl_regress.graphs.fusions import silu
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"value": "b"}
PARAMETERS = {"value": ["a", "b"]}


def toy(value="a"):
    return spelt_out(f"a, b = Split<axis=1>(x) gate = Sigmoid(b) y = Mul({value}, gate)")


def trigger(node, config):
    nodes = silu(node)
    return bool(nodes) and nodes[0].inputs[0] not in node.inputs


rewrite = fence_inputs
