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


def qdq_product(
    *, per_column: bool = False, per_feature: bool = False, is_raw: bool = True
) -> onnx.ModelProto:
    """A MatMul whose weights may have a scale for each column, and whose input one for each feature."""
    uneven = np.tile(np.array([1, 4], np.float32), 4)
    x_scale = uneven / 512 if per_feature else np.array(1 / 128, np.float32)
    w_scale = uneven / 512 if per_column else np.array(1 / 128, np.float32)
    codes = (weights(8, 8) * 200).astype(np.int8)
    model = parse(
        """toy (float[32,8] x) => (y) {
            [quantise] x_codes = QuantizeLinear(x, x_scale, x_zero)
            x_real = DequantizeLinear(x_codes, x_scale, x_zero)
            w = DequantizeLinear<axis=1>(w_codes, w_scale, w_zero)
            [product] features = MatMul(x_real, w)
            y_codes = QuantizeLinear(features, y_scale, y_zero)
            y = DequantizeLinear(y_codes, y_scale, y_zero)
        }""",
        opset=13,
        w_codes=codes,
        x_scale=x_scale,
        x_zero=np.zeros_like(x_scale, np.int8),
        w_scale=w_scale,
        w_zero=np.zeros_like(w_scale, np.int8),
        y_scale=np.array(1 / 32, np.float32),
        y_zero=np.array(0, np.int8),
    )
    if not is_raw:
        listed = onnx.helper.make_tensor(
            "w_codes", onnx.TensorProto.INT8, codes.shape, codes.ravel().tolist()
        )
        model.graph.initializer[0].CopyFrom(listed)
    return model
