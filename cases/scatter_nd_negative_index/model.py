import numpy as np

from tidl_regress.graphs import input_shape, parse
from tidl_regress.graphs.precision import small_constant
from tidl_regress.rewrites.fixed_point import scatter_from_front

TWIN = {"column": 7}
PARAMETERS = {"column": [-8, -1, 0, 7]}


def toy(column=-1):
    return parse(
        "toy (float[8,8] x, float[3] updates) => (y) { [scatter] y = ScatterND(x, indices, updates) }",
        indices=np.array([[row, column] for row in (2, 4, 6)], "int64"),
    )


def trigger(node, config):
    indices = small_constant(node, 1)
    return indices is not None and indices.shape[-1:] == (len(input_shape(node)),) and indices.min() < 0


rewrite = scatter_from_front
