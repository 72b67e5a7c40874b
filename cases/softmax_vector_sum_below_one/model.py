import math

from tidl_regress.graphs import input_shape, parse
from tidl_regress.offload import ends_subgraph

TWIN = {"classes": 32}
PARAMETERS = {"classes": [10, 16, 17, 20, 24, 32, 100]}


def toy(classes=17):
    return parse(f"toy (float[1,{classes}] x) => (y) {{ [softmax] y = Softmax<axis=1>(x) }}")


def trigger(node, config):
    shape, lanes = input_shape(node), 8 if config.soc.name in {"am62a", "am67a"} else 16
    if config.bits == 32 or not shape or math.prod(shape) != shape[-1] or not ends_subgraph(node, config):
        return False
    # A few more terms are lost among many.
    return shape[-1] > lanes and -shape[-1] % lanes > shape[-1] / 10
