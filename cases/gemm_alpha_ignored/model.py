from tidl_regress.graphs import attribute, parse
from tidl_regress.rewrites.arithmetic import fold_gemm_factors
from tidl_regress.toys.dense import steady_operands, steady_rows

TWIN = {"alpha": 1.0}
PARAMETERS = {"alpha": [0.5, 1.0, 1.7]}


def toy(alpha=1.7):
    return parse(
        f"toy (float[1,16] a) => (y) {{ [dense] y = Gemm<alpha={alpha}>(a, b, c) }}",
        **steady_operands(16, 64),
    )


def inputs(rng, **params):
    return {"a": steady_rows(rng, 1, 16)}


def trigger(node, config):
    return attribute(node, "alpha", 1) != 1


rewrite = fold_gemm_factors
