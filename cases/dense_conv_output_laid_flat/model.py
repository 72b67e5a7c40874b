from tidl_regress.graphs import consumers, parse, weights
from tidl_regress.graphs.merges import last_merged, pool_before_dense_conv
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["y, gains", "y"]}


def toy(outputs="y, gains"):
    body = "mean = GlobalAveragePool(x) gains = Conv(mean, w) y = Mul(x, gains)"
    return parse(f"toy (float[1,8,8,8] x) => ({outputs}) {{ {body} }}", w=weights(8, 8, 1, 1))


def trigger(node, config):
    if pool_before_dense_conv(node) is None:
        return False
    return any(
        reader.op_type not in {"Flatten", "Reshape", "Softmax"} for reader in consumers(last_merged(node))
    )


rewrite = fence_inputs
