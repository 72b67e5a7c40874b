import math

from tidl_regress.graphs import input_shape, parse
from tidl_regress.rewrites.pooling import average_rows_first
from tidl_regress.toys.planes import level_planes

TWIN = {"size": 32}
PARAMETERS = {"size": range(2, 65)}


def toy(size=33):
    return parse(f"toy (float[1,16,{size},{size}] x) => (y) {{ [pool] y = GlobalAveragePool(x) }}")


def inputs(rng, size=33):
    return {"x": level_planes(rng, 16, size, size)}


def trigger(node, config):
    return math.prod(input_shape(node)[2:]) > 1024


rewrite = average_rows_first
