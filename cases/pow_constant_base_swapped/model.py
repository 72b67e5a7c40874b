import numpy as np

from tidl_regress.graphs import constant_layout, parse, variable_inputs
from tidl_regress.rewrites.attributes import pow_as_exp

TWIN = {"operands": "x, number"}
PARAMETERS = {"operands": ["number, x", "x, number"], "number": [2.0, 3.0]}


def toy(operands="number, x", number=2.0):
    return parse(
        f"toy (float[1,4,8,8] x) => (y) {{ [power] y = Pow({operands}) }}", number=np.array(number, "float32")
    )


def trigger(node, config):
    return constant_layout(node, 0) == "scalar" and bool(variable_inputs(node))


rewrite = pow_as_exp
