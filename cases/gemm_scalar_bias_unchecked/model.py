import numpy as np

from tidl_regress.graphs import attribute, constant, output_shape, parse, weights
from tidl_regress.graphs.nodes import input_value
from tidl_regress.rewrites.arithmetic import gemm_as_matmul

TWIN = {"is_scalar": False}
PARAMETERS = {"is_scalar": [False, True], "bias": [0.0, 1.5], "alpha": [1.0, 2.0], "columns": [1, 16]}


def toy(is_scalar=True, bias=1.5, alpha=1.0, columns=16):
    return parse(
        f"toy (float[1,16] a) => (y) {{ [dense] y = Gemm<alpha={alpha}>(a, b, c) }}",
        b=weights(16, columns),
        c=np.full(() if is_scalar else columns, bias, "float32"),
    )


def trigger(node, config):
    bias = input_value(node, 2)
    if bias is None or bias.const_value is None or bias.const_value.shape.rank():
        return False
    is_plain = attribute(node, "alpha", 1) == 1 and not attribute(node, "transA")
    is_whole = output_shape(node)[-1:] == (1,) and attribute(node, "beta", 1) == 1
    return not is_plain or (bool(constant(node, 2)) and not is_whole)


rewrite = gemm_as_matmul
