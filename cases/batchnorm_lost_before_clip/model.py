import numpy as np

from tidl_regress.graphs import input_shape, parse
from tidl_regress.graphs.precision import merged_into
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {"plane": (4, 4)}
PARAMETERS = {"plane": [(), (16,), (4, 4), (2, 2, 4)]}


def toy(plane=(16,)):
    return parse(
        f"""toy (float{[1, 8, *plane]} x) => (y) {{
            normal = BatchNormalization(x, scale, offset, offset, scale)
            [clip] y = Clip(normal, low, high)
        }}""",
        opset=15,
        scale=np.linspace(0.5, 1.5, 8, dtype="float32"),
        offset=np.linspace(-0.2, 0.2, 8, dtype="float32"),
        low=np.array(0, "float32"),
        high=np.array(0.5, "float32"),
    )


def trigger(node, config):
    shape = input_shape(node)
    return (
        len(shape) > 1 and (1, *shape)[-3] != shape[1] and merged_into(node, "BatchNormalization") is not None
    )


rewrite = clip_by_comparing
