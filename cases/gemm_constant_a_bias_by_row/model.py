from tidl_regress.graphs import constant_layout, output_shape
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.toys.dense import gemm_of_constant_a

TWIN = {"bias": False}
PARAMETERS = {"bias": [False, True], "rows": [2, 8, 16], "columns": [4, 8]}


def toy(bias=True, rows=8, columns=8):
    return gemm_of_constant_a(bias=bias, rows=rows, columns=columns)


def trigger(node, config):
    has_constants = constant_layout(node, 0) and constant_layout(node, 2)
    return bool(has_constants) and output_shape(node)[:1] != (1,) and config.soc.name != "am68pa"


rewrite = gemm_as_matmul
