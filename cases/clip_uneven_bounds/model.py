import math

import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.ordinary import may_leave
from tidl_regress.graphs.precision import (
    clip_bounds,
    is_asymmetric,
    merged_into,
    needs_no_zero_point,
    reads_unsigned,
)
from tidl_regress.offload import apart_from
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {"low": -0.75}
PARAMETERS = {"low": [-1.0, -0.75, -0.25, 0.0], "high": [0.25, 0.75]}


def toy(low=-0.25, high=0.75):
    return parse(
        "toy (float[1,8,8,8] x) => (y) { [clip] y = Clip(x, low, high) }",
        low=np.array(low, "float32"),
        high=np.array(high, "float32"),
    )


def trigger(node, config):
    low, high = clip_bounds(node) or (0, 0)
    if config.bits == 32 or not -math.inf < low < 0 < high < math.inf or low == -high or reads_unsigned(node):
        return False
    is_shifted = is_asymmetric(config) and merged_into(node, "Add", "Concat", "Conv", "MatMul", "Mul")
    is_symmetric = not is_shifted or needs_no_zero_point(node, config.bits, apart_from(node, config))
    return is_symmetric and may_leave(node, low, high)


rewrite = clip_by_comparing
