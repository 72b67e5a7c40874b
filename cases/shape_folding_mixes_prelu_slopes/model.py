import numpy as np

from tidl_regress.graphs import constant, constant_layout
from tidl_regress.toys.patterns import spelt_out

TWIN = {"spread": 0.0}
PARAMETERS = {"spread": [0.0, 0.5]}


def toy(spread=0.5):
    slopes = 0.25 + spread * np.arange(4, dtype=np.float32).reshape(4, 1, 1)
    return spelt_out("inner = Tanh(x) active = PRelu(inner, slopes) y = Tanh(active)", slopes=slopes)


def trigger(node, config):
    is_on = str(config.options.tidl.get("advanced_options:enable_shape_folding")) == "1"
    return is_on and constant_layout(node, 1) == "per-channel" and np.ptp(constant(node, 1)) > 0
