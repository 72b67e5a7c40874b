import math

from tidl_regress.graphs import attribute, input_shape, is_foldable, producer
from tidl_regress.toys.quantised import qdq_product

TWIN = {"per_column": False}
PARAMETERS = {"per_column": [False, True]}


def toy(per_column=True):
    return qdq_product(per_column=per_column)


def trigger(node, config):
    source = producer(node, 1, "DequantizeLinear")
    if not source or not is_foldable(node, 1) or math.prod(input_shape(source, 1)) < 2:
        return False
    return math.prod(input_shape(source)[: attribute(source, "axis", 1)]) > 1
