import math

from tidl_regress.graphs import attribute, input_shape, parse
from tidl_regress.rewrites.pooling import average_rows_first
from tidl_regress.toys.planes import level_planes

TWIN = {"size": 32}
PARAMETERS = {"size": range(14, 33)}


def toy(size=30):
    return parse(f"toy (float[1,16,{size},{size}] x) => (y) {{ [pool] y = GlobalAveragePool(x) }}")


def inputs(rng, size=30):
    return {"x": level_planes(rng, 16, size, size)}


def trigger(node, config):
    plane = input_shape(node)[2:]
    if config.bits == 32 or not plane or attribute(node, "kernel_shape", plane) != plane:
        return False
    count = math.prod(plane)
    noticed = 0.07 if config.bits == 8 else 0.03
    return 0 < count <= 1024 and abs(round(4096 / count) * count / 4096 - 1) > noticed


rewrite = average_rows_first
