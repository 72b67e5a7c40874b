import math

from tidl_regress.graphs import output_shape, parse
from tidl_regress.graphs.precision import combines_tensors

TWIN = {"channels": 65535}
PARAMETERS = {"channels": [65535, 65540, 70000]}


def toy(channels=70000):
    return parse(f"toy (float[1,{channels},1,1] x) => (y) {{ [sum] y = Add(x, x) }}")


def trigger(node, config):
    return math.prod(output_shape(node)[-3:-2]) > 65535 and combines_tensors(node)
