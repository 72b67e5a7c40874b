from tidl_regress.graphs.fusions import gelu, is_true_gelu
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import GELU, spelt_out

TWIN = {"last": 0.5}
PARAMETERS = {"last": [0.5, 2.0], "divisor": [0.5, 2**0.5]}


def toy(last=2.0, divisor=2**0.5):
    return spelt_out(GELU, half=last, root_two=divisor)


def trigger(node, config):
    nodes = gelu(node)
    return bool(nodes) and not is_true_gelu(nodes)


rewrite = fence_inputs
