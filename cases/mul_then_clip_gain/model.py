import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.fusions import is_fused_activation
from tidl_regress.graphs.precision import (
    accuracy_level,
    combines_tensors,
    is_even_clip,
    is_symmetric,
    merged_into,
)
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {"op": "Add"}
PARAMETERS = {"high": [0.25, 0.3, 0.4, 0.48, 0.5]}


def toy(op="Mul", high=0.48):
    return parse(
        f"""toy (float[1,8,8,8] a, float[1,8,8,8] b) => (y) {{
            joined = {op}(a, b)
            [clip] y = Clip(joined, low, high)
        }}""",
        low=np.array(0, "float32"),
        high=np.array(high, "float32"),
    )


def trigger(node, config):
    only_shifts = is_symmetric(config) or config.bits == 16
    product = merged_into(node, "Mul")
    is_merged = is_even_clip(node) and combines_tensors(product) and not is_fused_activation(product)
    return only_shifts and accuracy_level(config) != 0 and is_merged


rewrite = clip_by_comparing
