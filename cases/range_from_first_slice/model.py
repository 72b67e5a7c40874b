import math

import numpy as np

from tidl_regress.graphs import output_shape, parse
from tidl_regress.graphs.precision import accuracy_level, is_symmetric, stacks_planes

TWIN = {}
TWIN_OPTIONS = {"accuracy_level": 2}
PARAMETERS = {"first": [0.25, 0.5, 1.0], "size": [16, 32, 64]}


def toy(first=0.25, size=64):
    return parse(f"toy (float[1,2,4,{size},{size}] x) => (y) {{ [sum] y = Add(x, x) }}")


def inputs(rng, first=0.25, size=64):
    spans = np.reshape([first, 1], (2, 1, 1, 1))
    return {"x": (rng.uniform(-1, 1, (1, 2, 4, size, size)) * spans).astype("float32")}


def trigger(node, config):
    is_large = math.prod(output_shape(node)[-3:]) >= 10_000
    return is_large and is_symmetric(config) and accuracy_level(config) == 1 and stacks_planes(node)
