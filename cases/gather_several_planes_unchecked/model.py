import numpy as np

from tidl_regress.graphs import attribute, constant, input_shape, ints, parse
from tidl_regress.graphs.extents import planes_before_axis
from tidl_regress.outcome import Flow

TWIN = {"channels": 1}
PARAMETERS = {"channels": [1, 2, 4], "step": [1, 2]}


def toy(channels=4, step=2):
    return parse(
        f"toy (float[1,{channels},6,8] x) => (y) {{ [gather] y = Gather<axis=2>(x, indices) }}",
        indices=ints(0, step, 2 * step),
    )


def trigger(node, config):
    if config.options.flow is not Flow.TIDLRT or planes_before_axis(node) < 2:
        return False
    shape, indices = input_shape(node), constant(node, 1)
    if attribute(node, "axis", 0) not in {-2, len(shape) - 2}:
        return False
    return indices is None or bool(np.any(np.diff(indices.ravel() % shape[-2]) != 1))
