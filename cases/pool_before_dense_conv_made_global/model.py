from tidl_regress.graphs import input_shape, parse, weights, window
from tidl_regress.graphs.merges import pool_before_dense_conv
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"size": 2}
PARAMETERS = {"size": [2, 3]}


def toy(size=3):
    body = "mean = AveragePool<kernel_shape=[2,2], strides=[2,2]>(x) y = Conv(mean, w)"
    return parse(f"toy (float[1,8,{size},{size}] x) => (y) {{ {body} }}", w=weights(8, 8, 1, 1))


def trigger(node, config):
    pool = pool_before_dense_conv(node)
    return pool is not None and pool.op_type == "AveragePool" and window(pool).kernel != input_shape(pool)[2:]


rewrite = fence_inputs
