from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import is_asymmetric

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 0}
PARAMETERS = {"span": [0.5, 1.0, 1.35]}


def toy(span=1.35):
    return parse("toy (float[1,8,8,8] x) => (y) { [active] y = Tan(x) }")


def inputs(rng, span=1.35):
    return {"x": rng.uniform(-span, span, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    return is_asymmetric(config)
