from tidl_regress.graphs import is_foldable, parse
from tidl_regress.rewrites.arithmetic import gemm_as_matmul
from tidl_regress.toys.dense import steady_operands, steady_rows

TWIN = {"variable_b": False}
OPERANDS = steady_operands(16, 64)


def toy(variable_b=True):
    b_input, constants = (", float[16,64] b", {"c": OPERANDS["c"]}) if variable_b else ("", OPERANDS)
    return parse(f"toy (float[1,16] a{b_input}) => (y) {{ [dense] y = Gemm(a, b, c) }}", **constants)


def inputs(rng, variable_b=True):
    frame = {"a": steady_rows(rng, 1, 16)}
    return frame | ({"b": OPERANDS["b"]} if variable_b else {})


def trigger(node, config):
    # Weights that nodes make from constants, as in QDQ, were not tested.
    return not is_foldable(node, 1)


rewrite = gemm_as_matmul
