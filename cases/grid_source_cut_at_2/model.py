import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.graphs.precision import accumulator_before, constant_operand

TWIN = {"factor": 1.0}
PARAMETERS = {"factor": [0.125, 0.25, 0.5, 1.0]}


def toy(factor=0.125):
    return parse(
        """toy (float[1,8,8,8] x, float[1,8,8,2] pixels) => (y) {
            moved = Add(pixels, pixels)
            grid = Mul(moved, factor)
            [sample] y = GridSample<mode="bilinear", padding_mode="zeros", align_corners=1>(x, grid)
        }""",
        opset=16,
        factor=np.array(factor, "float32"),
    )


def inputs(rng, factor=0.125):
    return {"pixels": (rng.uniform(-0.5, 0.5, (1, 8, 8, 2)) / factor).astype("float32")}


def trigger(node, config):
    def shrinks(step):
        factors = constant_operand(step) if step.op_type in {"Div", "Mul"} else None
        if factors is None:
            return step.op_type in {"Sigmoid", "Tanh"}
        return abs(factors).min() < 0.5 if step.op_type == "Mul" else abs(factors).max() > 2

    return config.bits != 32 and not deform_conv(node) and any(map(shrinks, accumulator_before(node, 1)[1]))
