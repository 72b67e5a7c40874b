import numpy as np

from tidl_regress.graphs import attribute, parse, weights
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    return parse(
        f"""toy (float[1,8,16] x) => (y) {{
            [norm] y = LayerNormalization<{"axis=-1, " * stated}epsilon=0.00001>(x, scale, bias)
        }}""",
        opset=17,
        scale=np.ones(16, "float32"),
        bias=weights(16) / 8,
    )


def trigger(node, config):
    return attribute(node, "axis") is None


rewrite = state_defaults
