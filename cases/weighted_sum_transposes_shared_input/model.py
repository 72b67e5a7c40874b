import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.products import weighted_sum
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"read": "y"}
PARAMETERS = {"read": ["x", "shares", "y"]}


def toy(read="x"):
    return parse(
        f"""toy (float[1,4,6,8] x, float[1,1,6,8] shares) => (y, z) {{
            weighted = Mul(x, shares) y = MatMul(weighted, ones) z = Tanh({read})
        }}""",
        ones=np.ones((8, 1), np.float32),
    )


def trigger(node, config):
    nodes = weighted_sum(node)
    return bool(nodes) and (has_other_readers(nodes[0], 0) or has_other_readers(nodes[0], 1))


rewrite = fence_inputs
