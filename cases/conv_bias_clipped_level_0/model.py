import numpy as np

from tidl_regress.graphs import only_reader, parse, weights
from tidl_regress.graphs.precision import accuracy_level, is_symmetric, small_constant

TWIN = {}
TWIN_OPTIONS = {"accuracy_level": 1}
PARAMETERS = {"bias": [0.1, 0.5, 1.0, 2.0]}


def toy(bias=2.0):
    return parse(
        "toy (float[1,8,8,8] x) => (y) { [conv] y = Conv<kernel_shape=[1,1]>(x, w, b) }",
        w=weights(8, 8, 1, 1),
        b=np.linspace(-bias, bias, 8, dtype="float32"),
    )


def trigger(node, config):
    if accuracy_level(config) != 0 or not is_symmetric(config):
        return False
    gain, bias = small_constant(node, 1), small_constant(node, 2)
    if bias is None:
        return bool(only_reader(node, "BatchNormalization"))
    return gain is None or abs(bias).max() > abs(gain).max()
