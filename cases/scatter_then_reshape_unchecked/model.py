import numpy as np

from tidl_regress.graphs import attribute, input_shape, ints, only_reader, parse
from tidl_regress.rewrites.attributes import identity_after

TWIN = {"axis": 2}
PARAMETERS = {"axis": [1, 2, -1], "reduction": ["none", "add"]}


def toy(axis=1, reduction="none"):
    return parse(
        f"""toy (float[1,8,8] x, float[1,2,2] updates) => (y) {{
            [scatter] placed = ScatterElements<axis={axis}, reduction="{reduction}">(x, indices, updates)
            y = Reshape(placed, shape)
        }}""",
        opset=16,
        indices=np.array([[[1, 3], [5, 7]]], np.int64),
        shape=ints(1, 64),
    )


def trigger(node, config):
    is_along_width = attribute(node, "axis", 0) in {-1, len(input_shape(node)) - 1}
    is_supported = is_along_width and attribute(node, "reduction", "none") == "none"
    return bool(input_shape(node) and only_reader(node, "Reshape")) and not is_supported


rewrite = identity_after
