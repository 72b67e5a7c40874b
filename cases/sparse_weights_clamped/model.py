import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import accuracy_level, combines_tensors, constant_operand, is_asymmetric

TWIN = {"peak": 10.0}
PARAMETERS = {"peak": [10.0, 15.0, 16.0, 20.0]}


def toy(peak=20.0):
    return parse(
        "toy (float[1,8,8,8] x) => (y) { [conv] y = Conv<kernel_shape=[1,1]>(x, w) }",
        w=np.eye(8, dtype="float32").reshape(8, 8, 1, 1) * peak,
    )


def trigger(node, config):
    if config.bits == 32 or is_asymmetric(config) or accuracy_level(config) != 1:
        return False
    values = constant_operand(node)
    if values is None or values.dtype.kind != "f" or (node.op_type == "Add" and not combines_tensors(node)):
        return False
    peak = abs(values).max()
    return peak > 2 ** (config.bits - 4) - 1 and peak > 16 * np.median(abs(values))
