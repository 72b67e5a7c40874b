"""Models in QDQ form."""

import numpy as np
import onnx

from tidl_regress.graphs import parse, weights

PREQUANTISED = "advanced_options:prequantized_model"
_SCALES = {"x_scale": 1 / 128, "w_scale": 1 / 128, "y_scale": 1 / 32}


def qdq_conv() -> onnx.ModelProto:
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            x_codes = QuantizeLinear(x, x_scale, zero)
            x_real = DequantizeLinear(x_codes, x_scale, zero)
            w = DequantizeLinear(w_codes, w_scale, zero)
            [conv] features = Conv<kernel_shape=[1,1]>(x_real, w)
            y_codes = QuantizeLinear(features, y_scale, zero)
            y = DequantizeLinear(y_codes, y_scale, zero)
        }""",
        opset=13,
        w_codes=(weights(8, 8, 1, 1) * 128).astype(np.int8),
        zero=np.array(0, np.int8),
        **{name: np.array(value, np.float32) for name, value in _SCALES.items()},
    )
