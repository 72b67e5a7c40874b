import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.products import weighted_sum
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"activation": "Tanh"}
PARAMETERS = {"activation": ["Relu", "Tanh"]}


def toy(activation="Relu"):
    return parse(
        f"""toy (float[1,4,6,8] x, float[1,1,6,8] shares) => (y) {{
            weighted = Mul(x, shares) active = {activation}(weighted) y = MatMul(active, ones)
        }}""",
        ones=np.ones((8, 1), np.float32),
    )


def trigger(node, config):
    return len(weighted_sum(node)) > 1


rewrite = fence_inputs
