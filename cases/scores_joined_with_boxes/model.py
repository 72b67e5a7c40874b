import numpy as np

from tidl_regress.graphs import floats, parse
from tidl_regress.graphs.copies import is_only_copied_out, sources
from tidl_regress.graphs.precision import sampled_constant

TWIN = {"pixels": 1}
PARAMETERS = {"pixels": [1, 8, 640]}

SMALLEST_STRIDE = 8


def toy(pixels=640, logit=0):
    return parse(
        """toy (float[1,4,64] places, float[1,8,64] logits) => (y) {
            boxes = Mul(places, pixels)
            scores = Sigmoid(logits)
            [join] y = Concat<axis=1>(boxes, scores)
        }""",
        pixels=floats(pixels),
    )


def inputs(rng, pixels=640, logit=0):
    return {"logits": rng.uniform(logit - 1, logit + 1, (1, 8, 64)).astype("float32")}


def trigger(node, config):
    if config.bits == 32 or not is_only_copied_out(node):
        return False
    makers = list(sources(node))
    return any(maker.op_type in {"Sigmoid", "Softmax"} for maker in makers) and any(map(is_in_pixels, makers))


def is_in_pixels(node):
    constants = (sampled_constant(node, index) for index in (0, 1) if node.op_type in {"Add", "Mul"})
    return any(data is not None and np.abs(data).max() >= SMALLEST_STRIDE for data in constants)
