import math

import numpy as np

from tidl_regress.graphs import constant_layout, input_shape, output_shape
from tidl_regress.rewrites.respelling import flatten_scalar
from tidl_regress.toys.patterns import spelt_out

TWIN = {"rank": 1}
PARAMETERS = {"rank": [1, 2, 4], "op": ["Max", "Min"]}


def toy(rank=4, op="Max"):
    return spelt_out(f"y = {op}(x, bound)", bound=np.full([1] * rank, 0.5, np.float32))


def trigger(node, config):
    shape = output_shape(node)
    is_single = any(constant_layout(node, at) == "scalar" and len(input_shape(node, at)) > 1 for at in (0, 1))
    return is_single and len(shape) >= 3 and min(shape[-3:]) > 1 and math.prod(shape[:-3]) == 1


rewrite = flatten_scalar
