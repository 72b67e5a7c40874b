from tidl_regress.graphs import attribute, comes_from, producer
from tidl_regress.toys.attention import attention_block

TWIN = {"layout": "deit"}

toy = attention_block


def trigger(node, config):
    split = producer(node, 0, "Split")
    is_value = split is not None and attribute(split, "axis") in {2, -2}
    return is_value and comes_from(node, "Transpose", "Softmax", index=1)
