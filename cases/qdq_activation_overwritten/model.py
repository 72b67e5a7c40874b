import numpy as np

from tidl_regress.graphs import only_reader, parse, weights
from tidl_regress.graphs.precision import small_constant
from tidl_regress.toys.quantised import PREQUANTISED

TWIN = {"is_signed": False}
PARAMETERS = {"is_signed": [True, False]}


def toy(is_signed=True):
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            x_codes = QuantizeLinear(x, step, zero)
            x_real = DequantizeLinear(x_codes, step, zero)
            w = DequantizeLinear(w_codes, step, zero)
            features = Conv<kernel_shape=[1,1]>(x_real, w)
            [active] active = Relu(features)
            y_codes = QuantizeLinear(active, y_step, y_zero)
            y = DequantizeLinear(y_codes, y_step, y_zero)
        }""",
        opset=13,
        w_codes=(weights(8, 8, 1, 1) * 128).astype("int8"),
        step=np.array(1 / 128, "float32"),
        zero=np.array(0, "int8"),
        y_step=np.array(1 / 64, "float32"),
        y_zero=np.array(0, "int8" if is_signed else "uint8"),
    )


def trigger(node, config):
    quantiser = only_reader(node, "QuantizeLinear") if config.options.listed(PREQUANTISED) == ["1"] else None
    if quantiser is None or config.bits == 32:
        return False
    zero = small_constant(quantiser, 2)
    has_negatives = zero is not None and zero.dtype.kind in "iu" and zero.max() > np.iinfo(zero.dtype).min
    return node.op_type == "PRelu" or has_negatives
