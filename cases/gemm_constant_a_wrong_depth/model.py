import numpy as np

from tidl_regress.graphs import attribute, constant_layout, input_shape, output_shape, parse, weights
from tidl_regress.rewrites.arithmetic import gemm_as_matmul

TWIN = {"depth": 8}
PARAMETERS = {"depth": [4, 8, 16]}


def toy(depth=16):
    # One bias for all columns keeps gemm_constant_a_bias_by_row out of it.
    return parse(
        f"toy (float[{depth},8] b) => (y) {{ [dense] y = Gemm(a, b, c) }}",
        a=weights(8, depth),
        c=np.full(8, 0.1, np.float32),
    )


def trigger(node, config):
    has_constants = constant_layout(node, 0) and constant_layout(node, 2)
    is_oblong = len(set(input_shape(node, 1))) == 2 and not attribute(node, "transB")
    return bool(has_constants) and is_oblong and output_shape(node)[:1] != (1,)


rewrite = gemm_as_matmul
