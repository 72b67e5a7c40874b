from tidl_regress.graphs import constant_layout, output_shape
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.toys.dense import gemm_of_constant_a

TWIN = {"rows": 2}
PARAMETERS = {"rows": [1, 2, 8], "columns": [4, 16]}


def toy(rows=1, columns=16):
    return gemm_of_constant_a(rows=rows, columns=columns)


def trigger(node, config):
    return bool(constant_layout(node, 0)) and not constant_layout(node, 1) and output_shape(node)[:1] == (1,)


rewrite = gemm_as_matmul
