import math

from tidl_regress.graphs import input_shape, parse
from tidl_regress.offload import ends_subgraph

TWIN = {"columns": 2}
PARAMETERS = {"columns": [1, 2], "rows": [4, 16]}


def toy(rows=16, columns=1):
    return parse(f"toy (float[1,{rows},{columns}] x) => (y) {{ [softmax] y = Softmax<axis=1>(x) }}", opset=13)


def trigger(node, config):
    shape = input_shape(node)
    is_column = len(shape) > 1 and math.prod(shape) == shape[-2] > 1
    return config.bits != 32 and is_column and ends_subgraph(node, config)
