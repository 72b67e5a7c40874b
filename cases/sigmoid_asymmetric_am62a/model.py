from tidl_regress.graphs import only_reader, parse
from tidl_regress.graphs.precision import is_asymmetric

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 0}
PARAMETERS = {"span": [1.0, 4.0]}


def toy(span=4.0):
    return parse("toy (float[1,8,8,8] x) => (y) { [active] y = Sigmoid(x) }")


def inputs(rng, span=4.0):
    return {"x": rng.uniform(-span, span, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    product = only_reader(node, "Mul")
    is_silu = product is not None and node.inputs[0] in product.inputs
    return config.soc.name == "am62a" and config.bits == 8 and is_asymmetric(config) and not is_silu
