import math

from tidl_regress.graphs import attribute, comes_from, input_shape, opset_of, parse
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.tensors import is_map
from tidl_regress.offload import ends_subgraph

TWIN = {"pool": "MaxPool"}
PARAMETERS = {"pool": ["AveragePool", "MaxPool"]}


def toy(pool="AveragePool"):
    body = f"row = {pool}<kernel_shape=[2,2], strides=[2,2]>(x) y = Softmax<axis=3>(row)"
    return parse(f"toy (float[1,1,2,16] x) => (y) {{ {body} }}")


def trigger(node, config):
    shape, is_float = input_shape(node), config.bits == 32 or ends_subgraph(node, config)
    if not is_float or not shape or is_map(shape) or has_other_readers(node):
        return False
    if math.prod(shape[2:]) > 1:
        return comes_from(node, "AveragePool")
    is_pooled = comes_from(node, "AveragePool") or comes_from(node, "GlobalAveragePool")
    return (
        is_pooled
        and len(shape) == 4
        and shape[1] > 1
        and attribute(node, "axis", -1 if opset_of(node) >= 13 else 1) % 4 > 1
    )


def symptom(node, config):
    # After a global pool the shape is kept.
    return "wrong-output" if math.prod(input_shape(node)[2:]) == 1 else None
