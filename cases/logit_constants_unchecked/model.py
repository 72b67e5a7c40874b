import math

from tidl_regress.graphs import floats
from tidl_regress.graphs.affine import computes
from tidl_regress.graphs.fusions import clip_bounds, logit
from tidl_regress.toys.patterns import LOGIT, spelt_out

TWIN = {"epsilon": 1e-5}
PARAMETERS = {"epsilon": [1e-5, 1e-3, 0.1]}


def toy(epsilon=1e-3):
    return spelt_out(LOGIT, epsilon=epsilon)


def inputs(rng, **params):
    # The ends are where the bounds count. Close to them, float rounding would be magnified.
    return {"x": rng.choice(floats(-1, 0.25, 0.5, 0.75, 2), (1, 4, 8, 8))}


def trigger(node, config):
    if not (nodes := logit(node)):
        return False
    _, above, rest, below, odds, _ = nodes
    bounds = [clip_bounds(clip) for clip in (above, below)]
    has_bounds = all(math.isclose(low, 1e-5, rel_tol=1e-3) and high >= 1 for low, high in bounds)
    return not (has_bounds and computes(rest, -1, 1) and odds.inputs[0] is above.outputs[0])
