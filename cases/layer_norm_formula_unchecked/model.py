import numpy as np

from tidl_regress.graphs import constant
from tidl_regress.graphs.affine import terms
from tidl_regress.graphs.fusions import layer_norm
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import LAYER_NORM, spelt_out

TWIN = {"dividend": "centred"}
PARAMETERS = {"dividend": ["x", "centred"], "exponent": [2.0, 4.0]}


def toy(dividend="x", exponent=2.0):
    return spelt_out(LAYER_NORM.replace("Div(centred", f"Div({dividend}"), two=exponent)


def trigger(node, config):
    if not (nodes := layer_norm(node)):
        return False
    mean, centred, squared, _, safe, _, _ = nodes
    exponent, step = constant(squared, 1), terms(safe)
    is_wired = centred.inputs[0] is mean.inputs[0] and node.inputs[0] is centred.outputs[0]
    return not (is_wired and np.all(exponent == 2) and step and np.all(step[0] == 1) and not np.ptp(step[1]))


rewrite = fence_inputs
