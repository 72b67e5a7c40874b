import math

import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import clip_bounds, merged_into
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {"high": 1.0}
PARAMETERS = {"high": [1.0, 6.0, 1000.0, None]}


def toy(high=None):
    bounds = {"low": 0} if high is None else {"low": 0, "high": high}
    return parse(
        f"toy (float[1,8,8,8] x) => (y) {{ [clip] y = Clip(x, {', '.join(bounds)}) }}",
        **{name: np.array(value, "float32") for name, value in bounds.items()},
    )


def trigger(node, config):
    low, high = clip_bounds(node) or (0, 0)
    if merged_into(node, "Relu"):
        low = max(low, 0)
    return config.bits != 32 and low <= 0 < high and math.isinf(high - low)


rewrite = clip_by_comparing
