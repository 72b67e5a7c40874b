import numpy as np

from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.copies import sources
from tidl_regress.graphs.precision import sampled_constant

TWIN = {"bias": -7.0}
PARAMETERS = {"bias": [-5.0, -7.0, -10.0, -12.0]}

LOW_BIAS = -9


def toy(bias=-12.0):
    return parse(
        "toy (float[1,8,8,8] x) => (y) { logits = Conv(x, w, b) [scores] y = Sigmoid(logits) }",
        w=weights(8, 8, 1, 1),
        b=np.full(8, bias, "float32"),
    )


def right_values(x, bias=-12.0):
    """ONNX Runtime's Sigmoid has few digits so near 0."""
    logits = np.einsum("oc,nchw->nohw", weights(8, 8, 1, 1)[..., 0, 0], x) + bias
    return {"y": 1 / (1 + np.exp(-logits))}


def trigger(node, config):
    biases = (sampled_constant(maker, 2) for maker in sources(node) if maker.op_type in {"Conv", "Gemm"})
    return config.bits == 16 and any(bias is not None and bias.mean() < LOW_BIAS for bias in biases)
