import math

import numpy as np

from tidl_regress.graphs import constant_layout, parse
from tidl_regress.rewrites.arithmetic import spell_out_activation

TWIN = {"slope_shape": (1, 1, 1, 1)}
PARAMETERS = {"slope_shape": [(1, 1, 1, 1), (1, 3, 1, 1), (1, 3, 1, 16), (1, 3, 16, 16)]}


def toy(slope_shape=(1, 3, 1, 16)):
    slope = np.linspace(0.9, -0.9, math.prod(slope_shape), dtype="float32").reshape(slope_shape)
    return parse("toy (float[1,3,16,16] x) => (y) { [act] y = PRelu(x, slope) }", slope=slope)


def trigger(node, config):
    return constant_layout(node, 1) == "other"


rewrite = spell_out_activation
