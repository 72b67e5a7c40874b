import numpy as np

from tidl_regress.graphs import only_reader, weights
from tidl_regress.graphs.ordinary import is_in_network
from tidl_regress.graphs.precision import (
    KEEPS_SCALE,
    TABLED,
    is_asymmetric,
    is_vector_gemm,
    needs_no_zero_point,
)
from tidl_regress.offload import apart_from
from tidl_regress.toys.patterns import spelt_out

POOL = "MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>"
TWIN = {"branch": "Tanh"}
PARAMETERS = {"branch": [POOL, "Tanh"]}
UNSIGNED = {"Abs", "Exp", "HardSigmoid", "Sigmoid"}
WEIGHTED = {"BatchNormalization", "Conv", "Gemm", "LayerNormalization", "MatMul"}
GIVES_ZERO_POINT = (TABLED - UNSIGNED) | WEIGHTED | {"Add", "Concat", "Mul", "Sub", "Sum"}


def toy(branch=POOL):
    return spelt_out(
        f"mixed = Conv(x, w, b) other = {branch}(mixed) [join] y = Concat<axis=1>(mixed, other)",
        w=weights(4, 4, 1, 1),
        b=np.full(4, 0.7, "float32"),
    )


def origin(value, is_apart, steps=6):
    """The tensor that it has its scale and zero point from."""
    maker = value.producer()
    is_passed_on = steps and maker is not None and maker.op_type in KEEPS_SCALE and not is_apart(maker)
    return origin(maker.inputs[0], is_apart, steps - 1) if is_passed_on else value


def trigger(node, config):
    is_apart = apart_from(node, config)
    if not is_asymmetric(config) or len(origins := {origin(value, is_apart) for value in node.inputs}) != 1:
        return False
    if not (only_reader(node, "Relu") or needs_no_zero_point(node, config.bits, is_apart)):
        return False
    if (maker := origins.pop().producer()) is None:
        return is_in_network(node)  # the inputs of a test are centred, and real ones seldom are
    has_zero_point = maker.op_type in GIVES_ZERO_POINT and not is_vector_gemm(maker)
    return has_zero_point and not needs_no_zero_point(maker, config.bits, is_apart)
