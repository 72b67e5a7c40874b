import math

from tidl_regress.graphs import input_shape, is_foldable
from tidl_regress.toys.quantised import qdq_product

TWIN = {"per_feature": False}
PARAMETERS = {"per_feature": [False, True]}


def toy(per_feature=True):
    return qdq_product(per_feature=per_feature)


def trigger(node, config):
    return math.prod(input_shape(node, 1)) > 1 and not is_foldable(node, 0)
