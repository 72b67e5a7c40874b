import math

import numpy as np

from tidl_regress.graphs import input_shape, parse
from tidl_regress.graphs.precision import is_listed

TWIN = {"classes": 256}
PARAMETERS = {"classes": [128, 256, 300, 600]}


def toy(classes=600):
    return parse(f"toy (float[1,{classes},8,8] x) => (y) {{ [best] y = ArgMax<axis=1>(x) }}")


def inputs(rng, classes=600):
    scores = np.zeros((1, classes, 8, 8), "float32")
    np.put_along_axis(scores, rng.randint(0, classes, (1, 1, 8, 8)), 1, axis=1)
    return {"x": scores}


def trigger(node, config):
    is_narrow = config.bits == 8 and not is_listed(node, config, "output_feature")
    return is_narrow and math.prod(input_shape(node)[-3:-2]) > 256
