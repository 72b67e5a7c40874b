from tidl_regress.graphs.fusions import is_read_inside, silu
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import SILU, spelt_out

TWIN = {"read": "y"}
PARAMETERS = {"read": ["gate", "y"]}


def toy(read="gate"):
    return spelt_out(f"{SILU} late = Tanh(y) z = Add({read}, late)", "z")


def trigger(node, config):
    return is_read_inside(silu(node))


rewrite = fence_inputs
