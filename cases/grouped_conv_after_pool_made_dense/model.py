from tidl_regress.graphs import attribute, weights
from tidl_regress.graphs.merges import pool_before_dense_conv
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"group": 1}
PARAMETERS = {"group": [1, 2]}


def toy(group=2):
    body = f"mean = GlobalAveragePool(x) y = Conv<group={group}>(mean, w)"
    return spelt_out(body, w=weights(4, 4 // group, 1, 1))


def trigger(node, config):
    return attribute(node, "group", 1) > 1 and pool_before_dense_conv(node) is not None


rewrite = fence_inputs
