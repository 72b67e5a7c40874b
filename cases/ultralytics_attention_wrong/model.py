from tidl_regress.graphs import attribute, producer
from tidl_regress.toys.attention import attention_block

TWIN = {"layout": "deit"}

toy = attention_block


def trigger(node, config):
    split, turned = producer(node, 0, "Split"), producer(node, 1, "Transpose")
    if split is None or turned is None or attribute(split, "axis") not in {2, -2}:
        return False
    return producer(turned, op_type="Softmax") is not None
