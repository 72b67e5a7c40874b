import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import is_asymmetric, reads_unsigned
from tidl_regress.rewrites.fixed_point import normalise_negated

TWIN = {"activation": "LeakyRelu"}
PARAMETERS = {"activation": ["Relu", "Sigmoid", "LeakyRelu"]}


def toy(activation="Relu"):
    return parse(
        f"""toy (float[1,32,32] x) => (y) {{
            active = {activation}(x)
            [norm] y = LayerNormalization<axis=-1>(active, scale, bias)
        }}""",
        opset=17,
        scale=np.linspace(0.75, 1, 32, dtype="float32"),
        bias=np.zeros(32, "float32"),
    )


def trigger(node, config):
    is_spared = is_asymmetric(config) and node.op_type == "LayerNormalization"
    return config.bits != 32 and not is_spared and reads_unsigned(node)


rewrite = normalise_negated
