import numpy as np

from tidl_regress.graphs import parse, weights

TWIN = {"outputs": "y"}
PARAMETERS = {"outputs": ["y", "y, mean", "y, mean, inverse"]}


def toy(outputs="y, mean"):
    return parse(
        f"""toy (float[1,8,16] x) => ({outputs}) {{
            [norm] {outputs} = LayerNormalization<axis=-1, epsilon=0.00001>(x, scale, bias)
        }}""",
        opset=17,
        scale=np.ones(16, "float32"),
        bias=weights(16) / 8,
    )


def trigger(node, config):
    return any(value.name for value in node.outputs[1:])
