import math

from tidl_regress.graphs import input_shape, parse, window
from tidl_regress.offload.rules.pooling import MAX_PLANE
from tidl_regress.rewrites.attributes import as_global_pool

TWIN = {"width": 4}
PARAMETERS = {"height": [2, 4, 7], "width": [2, 4, 8]}


def toy(height=4, width=8):
    return parse(
        f"""toy (float[1,16,{height},{width}] x) => (y) {{
            [pool] y = AveragePool<kernel_shape=[{height},{width}]>(x)
        }}"""
    )


def trigger(node, config):
    plane, pool = input_shape(node)[2:], window(node)
    is_oblong = len(plane) == 2 and plane[0] != plane[1] and math.prod(plane) <= MAX_PLANE
    return is_oblong and pool.kernel == plane and not any(pool.pads)


rewrite = as_global_pool
