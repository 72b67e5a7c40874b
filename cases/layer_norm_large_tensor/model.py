import math

import numpy as np

from tidl_regress.graphs import input_shape, parse

TWIN = {"channels": 2}
PARAMETERS = {"channels": range(1, 16)}
LARGEST_CLEAN = 2 * 8 * 128 * 128


def toy(channels=12):
    return parse(
        f"""toy (float[1,{channels},160,160] x) => (y) {{
            [norm] y = LayerNormalization<axis=-1>(x, scale, bias)
        }}""",
        opset=17,
        scale=np.linspace(0.5, 1, 160, dtype="float32"),
        bias=np.linspace(-0.2, 0.2, 160, dtype="float32"),
    )


def trigger(node, config):
    return math.prod(input_shape(node)) > LARGEST_CLEAN
