import math

from tidl_regress.graphs import attribute, input_shape, parse
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.offload import ends_subgraph

TWIN = {"length": 256}
PARAMETERS = {"length": [64, 256, 300, 1000]}


def toy(length=1000):
    return parse(f"toy (float[16,{length}] x) => (y) {{ [softmax] y = Softmax<axis=-1>(x) }}", opset=13)


def inputs(rng, length=1000):
    logits = rng.uniform(-1, 1, (16, length)).astype("float32")
    logits[range(16), rng.permutation(16)] = 8
    return {"x": logits}


def trigger(node, config):
    shape, axis = input_shape(node), attribute(node, "axis", -1)
    if config.bits != 16 or is_asymmetric(config) or not -len(shape) <= axis < len(shape):
        return False
    is_float = math.prod(shape) == shape[axis] and ends_subgraph(node, config)
    is_updated = config.options.listed("advanced_options:softmax16BitScaleUpdate") == ["1"]
    return shape[axis] > 258 and not is_float and not is_updated
