import numpy as np

from tidl_regress.graphs import attribute, floats, weights
from tidl_regress.graphs.affine import adds_offset, after_affine_run, joined_convolutions, terms
from tidl_regress.rewrites.fences import fence_output
from tidl_regress.toys.patterns import spelt_out

TWIN = {"bias": 0.0}
PARAMETERS = {"bias": [0.0, 1.0]}


def toy(bias=1.0):
    return spelt_out(
        """first = Conv(x, w1) second = Conv(x, w2, b) joined = Concat<axis=1>(first, second)
        y = Mul(joined, gain)""",
        w1=weights(2, 4, 1, 1),
        w2=weights(2, 4, 1, 1, seed=1),
        b=floats(bias, -bias),
        gain=floats(3, 3, 1, 1).reshape(4, 1, 1),
    )


def trigger(node, config):
    scales = [terms(each) for each in after_affine_run(node)[1]]
    if attribute(node, "axis") not in {1, -3} or not any(each is None or np.ptp(each[0]) for each in scales):
        return False
    return any(adds_offset(each) for branch in joined_convolutions(node)[1:] for each in branch)


rewrite = fence_output
