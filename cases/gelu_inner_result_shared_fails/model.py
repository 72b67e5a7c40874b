from tidl_regress.graphs.fusions import gelu, is_read_inside
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import GELU, spelt_out

TWIN = {"read": "y"}
PARAMETERS = {"read": ["curve", "shifted", "y"]}


def toy(read="curve"):
    return spelt_out(f"{GELU} late = Tanh(y) z = Add({read}, late)", "z")


def trigger(node, config):
    return is_read_inside(gelu(node))


rewrite = fence_inputs
