import math

import numpy as np

from tidl_regress import rewrites
from tidl_regress.graphs import parse, variable_inputs
from tidl_regress.graphs.fusions import gelu, is_true_gelu
from tidl_regress.graphs.ordinary import may_leave

TWIN = {"lowest": -1.0}
PARAMETERS = {"lowest": [-1.0, -4.0, -8.0, -20.0]}


def toy(lowest=-20.0):
    return parse(
        """toy (float[1,32,16] x) => (y) {
            units = Add(x, biases)
            scaled = Div(units, root_two)
            erf = Erf(scaled)
            gate = Add(erf, one)
            gated = Mul(units, gate)
            [gelu] active = Mul(gated, half)
            y = MatMul(active, sums)
        }""",
        biases=np.array([2.0, *[lowest] * 15], "float32"),
        sums=np.ones((16, 8), "float32"),
        root_two=np.array(math.sqrt(2), "float32"),
        one=np.array(1, "float32"),
        half=np.array(0.5, "float32"),
    )


def trigger(node, config):
    steps = gelu(node) if config.bits == 16 else []
    if not steps or not is_true_gelu(steps):
        return False
    return may_leave(steps[0], -3, math.inf, steps[0].inputs.index(variable_inputs(steps[0])[0]))


@rewrites.rewrite(exact=True)
def rewrite(node, config):
    """Write GELU as a sum, which the importer does not fuse."""
    rewrites.require(gelu(node), "it does not end a GELU")
    new = rewrites.Replacement(node, main=node.inputs.index(variable_inputs(node)[0]))
    scaled, erf, *_ = gelu(node)
    half = new.op("Mul", variable_inputs(scaled)[0], new.floats(0.5))
    new.finish(new.op("Add", half, new.op("Mul", half, erf.outputs[0])))
