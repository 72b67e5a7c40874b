import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.rewrites.attributes import clip_as_min_max
from tidl_regress.toys.operands import reaches_importer_as_variable

TWIN = {"bound": "half"}
PARAMETERS = {"bound": ["half", "level"]}


def toy(bound="level", shape=()):
    return parse(
        f"""toy (float[1,4,8,8] x, float{list(shape) or ""} level) => (y) {{
            [clip] clipped = Clip(x, zero, {bound})
            y = Sub(clipped, level)
        }}""",
        zero=np.array(0, "float32"),
        **({"half": np.array(0.5, "float32")} if bound == "half" else {}),
    )


def inputs(rng, shape=(), **params):
    return {"x": rng.uniform(-1, 1, (1, 4, 8, 8)).astype("float32"), "level": np.full(shape, 0.2, "float32")}


def trigger(node, config):
    return any(reaches_importer_as_variable(node, index, config) for index in (1, 2))


rewrite = clip_as_min_max
