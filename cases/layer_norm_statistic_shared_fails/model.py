from tidl_regress.graphs.fusions import is_read_inside, layer_norm
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import LAYER_NORM, spelt_out

TWIN = {"read": "x"}
PARAMETERS = {"read": ["mean", "centred", "spread", "x"]}


def toy(read="mean"):
    return spelt_out(f"{LAYER_NORM} late = Tanh(y) z = Add(late, {read})", "z")


def trigger(node, config):
    return is_read_inside(layer_norm(node))


rewrite = fence_inputs
