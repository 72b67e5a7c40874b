import math

from tidl_regress.graphs import comes_from, gives_model_output, input_shape, parse
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.tensors import is_map

TWIN = {"pool": "MaxPool"}
PARAMETERS = {"pool": ["AveragePool", "MaxPool"]}


def toy(pool="AveragePool"):
    body = f"row = {pool}<kernel_shape=[2,2], strides=[2,2]>(x) y = Softmax<axis=3>(row)"
    return parse(f"toy (float[1,1,2,16] x) => (y) {{ {body} }}")


def trigger(node, config):
    shape = input_shape(node)
    is_row = math.prod(shape[2:]) > 1 and not is_map(shape)
    is_float = config.bits == 32 or gives_model_output(node)
    return is_row and is_float and comes_from(node, "AveragePool") and not has_other_readers(node)
