import math

from tidl_regress.graphs import input_shape, ints, parse, producer
from tidl_regress.graphs.precision import is_asymmetric

TWIN = {"channels": 1}
PARAMETERS = {"channels": [1, 2, 3, 8]}


def toy(channels=4):
    return parse(
        f"""toy (float[1,{channels},16,64] x) => (y) {{
            sum = Add(x, x)
            [top] y, indices = TopK<axis=-1>(sum, count)
        }}""",
        count=ints(48),
    )


def inputs(rng, channels=4):
    levels = rng.uniform(-0.7, 0.7, (16, 1))
    return {"x": (levels + rng.uniform(-0.3, 0.3, (1, channels, 16, 64))).astype("float32")}


def trigger(node, config):
    if config.bits != 8 or math.prod(input_shape(node)[-3:-2]) == 1:
        return False
    return is_asymmetric(config) or producer(node) is not None
