import numpy as np

from tidl_regress.graphs import constant, ints, parse
from tidl_regress.graphs.extents import planes_before_axis
from tidl_regress.rewrites.attributes import indices_from_front

TWIN = {"first": 0}
PARAMETERS = {"first": [-3, -2, -1, 0], "axis": [2, 3], "channels": [1, 4]}


def toy(first=-1, axis=2, channels=4):
    return parse(
        f"toy (float[1,{channels},6,8] x) => (y) {{ [gather] y = Gather<axis={axis}>(x, indices) }}",
        indices=ints(first, first + 1, first + 2),
    )


def trigger(node, config):
    if planes_before_axis(node) < 2 or (indices := constant(node, 1)) is None or not indices.size:
        return False
    return bool(indices.flat[0] < 0 <= indices.flat[-1] and np.all(np.diff(indices.ravel()) == 1))


rewrite = indices_from_front
