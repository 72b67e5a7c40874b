import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import input_gain, is_symmetric

TWIN = {"span": 0.5}
PARAMETERS = {"span": [0.005, 0.02, 0.1, 0.5]}


def toy(span=0.005):
    return parse("toy (float[1,8,8,8] x) => (y) { [scale] y = Div(x, span) }", span=np.array(span, "float32"))


def inputs(rng, span=0.005):
    return {"x": rng.uniform(-span, span, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    return config.bits == 8 and is_symmetric(config) and input_gain(node) >= 32
