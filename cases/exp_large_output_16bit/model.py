from tidl_regress.graphs import parse
from tidl_regress.graphs.ordinary import is_whole_model, ordinary_range
from tidl_regress.graphs.precision import is_symmetric

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 4}
PARAMETERS = {"high": [10.0, 12.0, 15.0, 20.0]}

SAFE = 10
"""Inputs up to this one are far from the fault."""


def toy(high=15.0):
    return parse("toy (float[1,8,8,8] x) => (y) { [active] y = Exp(x) }")


def inputs(rng, high=15.0):
    return {"x": rng.uniform(high - 3, high, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    if config.bits != 16 or not is_symmetric(config):
        return False
    return is_whole_model(node) or ordinary_range(node)[1] > SAFE
