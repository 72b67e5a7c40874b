import numpy as np

from tidl_regress.graphs import constant, constant_layout, constant_types, parse
from tidl_regress.rewrites.attributes import float_exponent

TWIN = {"dtype": "float32"}
PARAMETERS = {"dtype": ["float32", "int32", "int64"], "exponent": [1, 2, 3]}


def toy(dtype="int64", exponent=2):
    return parse(
        "toy (float[1,4,8,8] x) => (y) { [power] y = Pow(x, exponent) }",
        opset=13,
        exponent=np.array(exponent, dtype),
    )


def trigger(node, config):
    is_integer = constant_layout(node, 1) == "scalar" and constant_types(node) <= {"INT32", "INT64"}
    return is_integer and bool(np.any(constant(node, 1)))


rewrite = float_exponent
