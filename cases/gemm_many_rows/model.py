from tidl_regress.graphs import output_shape, parse, variable_inputs
from tidl_regress.graphs.nodes import input_value
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.toys.dense import steady_operands, steady_rows

TWIN = {"rows": 1}
PARAMETERS = {"rows": [1, 2, 4, 16, 64]}


def toy(rows=16):
    return parse(
        f"toy (float[{rows},16] a) => (y) {{ [dense] y = Gemm(a, b, c) }}", **steady_operands(16, 64)
    )


def inputs(rng, rows=16):
    return {"a": steady_rows(rng, rows, 16)}


def trigger(node, config):
    has_bias = input_value(node, 2) is not None
    return has_bias and len(variable_inputs(node)) == 1 and output_shape(node)[:1] > (1,)


rewrite = gemm_as_matmul
