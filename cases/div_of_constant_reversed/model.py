import numpy as np

from tidl_regress.graphs import constant_layout, variable_inputs
from tidl_regress.rewrites.respelling import multiply_by_inverse
from tidl_regress.toys.patterns import spelt_out

TWIN = {"operands": "positive, c"}
PARAMETERS = {"operands": ["c, positive", "positive, c"], "shape": [(1,), (4, 1, 1), (8, 8)]}


def toy(operands="c, positive", shape=(1,)):
    return spelt_out(f"positive = Sigmoid(x) y = Div({operands})", c=np.full(shape, 2, np.float32))


def trigger(node, config):
    return constant_layout(node, 0) is not None and len(variable_inputs(node)) == 1


rewrite = multiply_by_inverse
