from tidl_regress.graphs import floats
from tidl_regress.graphs.fusions import swish
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"size": 1}
PARAMETERS = {"size": [1, 8], "op": ["Add", "Sub", "Max"]}


def toy(size=8, op="Add"):
    return spelt_out(f"scaled = Mul(x, k) gate = Sigmoid(scaled) y = {op}(x, gate)", k=floats(*[2] * size))


def trigger(node, config):
    return bool(swish(node))


rewrite = fence_inputs
