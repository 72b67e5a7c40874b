import math

from tidl_regress.graphs import constant_layout, input_shape, weights
from tidl_regress.rewrites.respelling import widen_thin_matrices
from tidl_regress.toys.patterns import spelt_out

TWIN = {"columns": 2}
PARAMETERS = {"columns": [1, 2]}


def toy(columns=1):
    return spelt_out("y = MatMul(x, w)", w=weights(4, 8, columns))


def trigger(node, config):
    stack, shape = input_shape(node, 1), input_shape(node)
    if constant_layout(node, 1) is None or len(shape) < 3 or shape[-3] == 1:
        return False
    return math.prod(stack[:-2]) > 1 and sum(size > 1 for size in stack) <= 2


rewrite = widen_thin_matrices
