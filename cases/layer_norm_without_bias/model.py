import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.nodes import input_value
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.rewrites.fixed_point import give_norm_a_bias

TWIN = {"has_bias": True}
PARAMETERS = {"has_bias": [False, True]}


def toy(has_bias=False):
    constants = {"scale": np.linspace(0.75, 1, 32, dtype="float32")}
    if has_bias:
        constants["bias"] = np.zeros(32, "float32")
    return parse(
        f"""toy (float[1,32,32] x) => (y) {{
            [norm] y = LayerNormalization<axis=-1>(x, {", ".join(constants)})
        }}""",
        opset=17,
        **constants,
    )


def trigger(node, config):
    return config.bits != 32 and input_value(node, 2) is None


def symptom(node, config):
    return "wrong-output" if is_asymmetric(config) else None


rewrite = give_norm_a_bias
