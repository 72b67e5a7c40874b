import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import (
    accuracy_level,
    combines_tensors,
    is_even_clip,
    is_symmetric,
    merged_into,
)
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {}
TWIN_OPTIONS = {"accuracy_level": 1}
PARAMETERS = {"op": ["Add", "Concat<axis=1>"], "high": [0.3, 0.35, 0.5]}


def toy(op="Add", high=0.35):
    return parse(
        f"""toy (float[1,8,8,8] a, float[1,8,8,8] b) => (y) {{
            joined = {op}(a, b)
            [clip] y = Clip(joined, low, high)
        }}""",
        low=np.array(0, "float32"),
        high=np.array(high, "float32"),
    )


def trigger(node, config):
    if accuracy_level(config) != 0 or not is_symmetric(config) or not is_even_clip(node):
        return False
    return combines_tensors(merged_into(node, "Add", "Concat", "Max", "Min", "Mul", "Sum"))


rewrite = clip_by_comparing
