import numpy as np

from tidl_regress.graphs import attribute, ints
from tidl_regress.graphs.precision import sampled_constant
from tidl_regress.toys.patterns import spelt_out

TWIN = {"fill": 0.5}
PARAMETERS = {"fill": [0.0, 0.5]}


def toy(fill=0.0):
    return spelt_out(
        "[scatter] y = ScatterElements<axis=3>(x, indices, updates)",
        indices=np.tile(ints(1, 5), (1, 4, 8, 1)),
        updates=np.full((1, 4, 8, 2), fill, "float32"),
    )


def trigger(node, config):
    if config.bits == 32 or attribute(node, "reduction") == "add":
        return False
    constants = sampled_constant(node, 0), sampled_constant(node, 2)
    return any(values is not None and not values.any() for values in constants)
