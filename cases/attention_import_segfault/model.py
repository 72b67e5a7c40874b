from tidl_regress.graphs import feeds
from tidl_regress.toys.attention import attention_block

TWIN = {"layout": "none"}


def toy(layout="deit"):
    return attention_block(layout)


def trigger(node, config):
    return feeds(node, "MatMul") or feeds(node, "Transpose", "MatMul")
