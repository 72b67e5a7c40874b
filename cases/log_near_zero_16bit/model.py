import numpy as np

from tidl_regress.graphs import comes_from, parse, producer
from tidl_regress.graphs.affine import terms
from tidl_regress.graphs.ordinary import ordinary_values

TWIN = {"epsilon": 0.1}
PARAMETERS = {"epsilon": [0.0003, 0.001, 0.03, 0.1]}

PARTS = 256


def toy(epsilon=0.0003):
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            active = Relu(x)
            positive = Max(active, epsilon)
            [log] y = Log(positive)
        }""",
        epsilon=np.array([epsilon], "float32"),
    )


def trigger(node, config):
    if config.bits != 16 or config.soc.name in {"am62a", "am67a"}:
        return False
    if (values := ordinary_values(node)) is not None:
        return np.mean(values < values.max() / PARTS) > 0.02
    step = producer(node) and terms(producer(node))
    return comes_from(node, "Softmax") or bool(step and 0 < step[1].min() < 1 / PARTS)
