from tidl_regress.graphs import attribute, constant_layout, input_shape
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.toys.dense import gemm_of_constant_a

TWIN = {"transposed": 0}
PARAMETERS = {"transposed": [0, 1], "rows": [2, 8], "columns": [4, 8, 16]}


def toy(transposed=1, rows=8, columns=16):
    return gemm_of_constant_a(transposed=transposed, rows=rows, columns=columns)


def trigger(node, config):
    is_oblong = len(set(input_shape(node, 1))) == 2
    return bool(constant_layout(node, 0) and attribute(node, "transB")) and is_oblong


rewrite = gemm_as_matmul
