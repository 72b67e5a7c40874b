from tidl_regress.graphs import consumers
from tidl_regress.toys.attention import attention_block

TWIN = {"layout": "none"}


def toy(layout="deit"):
    return attention_block(layout)


def trigger(node, config):
    return any(consumers(each, "MatMul") for each in (node, *consumers(node, "Transpose")))
