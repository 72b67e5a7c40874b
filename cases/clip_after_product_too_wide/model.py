import numpy as np

from tidl_regress.graphs import parse, variable_inputs, weights
from tidl_regress.graphs.ordinary import may_leave
from tidl_regress.graphs.precision import (
    clip_bounds,
    is_asymmetric,
    is_even_clip,
    is_vector_gemm,
    merged_into,
)
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {"op": "Conv"}
PARAMETERS = {"op": ["MatMul", "Conv"], "bound": [0.4, 0.7, 0.9, 8.0]}


def toy(op="MatMul", bound=0.7):
    return parse(
        f"""toy (float[1,8,8,8] x) => (y) {{
            product = {op}(x, w)
            [clip] y = Clip(product, low, high)
        }}""",
        w=2 * weights(8, 8).reshape((8, 8, 1, 1) if op == "Conv" else (8, 8)),
        low=np.array(-bound, "float32"),
        high=np.array(bound, "float32"),
    )


def trigger(node, config):
    product = merged_into(node, "Gemm", "MatMul")
    if product is None or config.bits == 32 or is_vector_gemm(product) or not is_even_clip(node):
        return False
    if is_asymmetric(config) and variable_inputs(product) == [product.inputs[0]]:
        return False
    low, high = clip_bounds(node)
    return may_leave(node, low or -np.inf, high)  # an unsigned type does end at 0


rewrite = clip_by_comparing
