import math

import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.graphs.precision import accumulator_before, clip_bounds, constant_operand

TWIN = {"factor": 0.5}
PARAMETERS = {"factor": [0.5, 0.7, 1.0, 1.3]}


def toy(factor=0.7):
    return parse(
        """toy (float[1,8,8,8] x, float[1,8,8,2] flow) => (y) {
            grid = Mul(flow, factor)
            [sample] y = GridSample<mode="bilinear", padding_mode="zeros", align_corners=1>(x, grid)
        }""",
        opset=16,
        factor=np.array(factor, "float32"),
    )


def trigger(node, config):
    def leaves_scale(step):
        if step.op_type == "Clip":
            return math.frexp((clip_bounds(step) or (0, 1))[1])[0] == 0.5
        factors = constant_operand(step) if step.op_type in {"Div", "Mul"} else None
        return factors is None or math.frexp(abs(factors).max())[0] == 0.5

    return (
        config.bits != 32
        and not deform_conv(node)
        and not all(map(leaves_scale, accumulator_before(node, 1)[1]))
    )
