import numpy as np

from tidl_regress.graphs import attribute, parse, weights
from tidl_regress.outcome import Flow
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"epsilon": 0.00001}
PARAMETERS = {"epsilon": [None, 0.0, 0.00001]}


def toy(epsilon=None):
    stated = "" if epsilon is None else f", epsilon={epsilon:f}"
    return parse(
        f"toy (float[1,8,16] x) => (y) {{ [norm] y = LayerNormalization<axis=-1{stated}>(x, scale, bias) }}",
        opset=17,
        scale=np.ones(16, "float32"),
        bias=weights(16) / 8,
    )


def inputs(rng, **params):
    return {"x": rng.uniform(-0.01, 0.01, (1, 8, 16)).astype("float32")}


def trigger(node, config):
    epsilon = attribute(node, "epsilon")
    return epsilon == 0 or (epsilon is None and config.options.flow is Flow.TIDLRT)


rewrite = state_defaults
