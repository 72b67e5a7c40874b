import numpy as np

from tidl_regress.graphs import parse, producer
from tidl_regress.graphs.ordinary import may_leave
from tidl_regress.graphs.precision import input_gain, is_symmetric
from tidl_regress.offload import apart_from

TWIN = {"span": 0.5}
PARAMETERS = {"span": [0.005, 0.02, 0.1, 0.5]}


def toy(span=0.005):
    return parse("toy (float[1,8,8,8] x) => (y) { [scale] y = Div(x, span) }", span=np.array(span, "float32"))


def inputs(rng, span=0.005):
    return {"x": rng.uniform(-span, span, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    if config.bits != 8:
        return False
    if node.op_type in {"Div", "Mul"} and input_gain(node) >= 32:
        return is_symmetric(config)
    maker = producer(node, op_type="Softmax")
    is_handed_over = maker is not None and is_symmetric(config) and apart_from(node, config)(maker)
    return is_handed_over and not may_leave(node, 0, 1 / 32)
