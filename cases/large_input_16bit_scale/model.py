import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import input_gain, is_symmetric

TWIN = {"span": 20000.0}
PARAMETERS = {"span": [20000.0, 40000.0, 60000.0, 1e6]}


def toy(span=60000.0):
    return parse("toy (float[1,8,8,8] x) => (y) { [scale] y = Div(x, span) }", span=np.array(span, "float32"))


def inputs(rng, span=60000.0):
    return {"x": rng.uniform(-span, span, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    return config.bits == 16 and is_symmetric(config) and input_gain(node) < 1 / 46341
