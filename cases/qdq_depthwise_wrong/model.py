import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tidl_regress.graphs import comes_from, is_depthwise, parse, weights

TWIN = {"group": 1}
SCALES = {"x_scale": 1 / 128, "w_scale": 1 / 32, "y_scale": 1 / 32, "low": 0, "high": 6}


def weight_codes(group):
    return (weights(8, 8 // group, 3, 3) * 200).astype(np.int8)


def toy(group=8):
    return parse(
        f"""toy (float[1,8,8,8] x) => (y) {{
            x_codes = QuantizeLinear(x, x_scale, signed)
            x_real = DequantizeLinear(x_codes, x_scale, signed)
            w = DequantizeLinear(w_codes, w_scale, signed)
            [conv] features = Conv<group={group}, kernel_shape=[3,3], pads=[1,1,1,1]>(x_real, w)
            clipped = Clip(features, low, high)
            y_codes = QuantizeLinear(clipped, y_scale, unsigned)
            y = DequantizeLinear(y_codes, y_scale, unsigned)
        }}""",
        opset=13,
        w_codes=weight_codes(group),
        signed=np.array(0, np.int8),
        unsigned=np.array(0, np.uint8),
        **{name: np.array(value, np.float32) for name, value in SCALES.items()},
    )


def right_values(x, group=8):
    padded = np.pad(np.round(x[0] * 128).clip(-128, 127) / 128, [(0, 0), (1, 1), (1, 1)])
    patches = sliding_window_view(padded, (3, 3), axis=(1, 2)).reshape(group, -1, 8, 8, 3, 3)
    kernels = weight_codes(group).reshape(group, 8 // group, -1, 3, 3) / 32
    features = np.einsum("gchwij,gkcij->gkhw", patches, kernels).reshape(x.shape)
    return {"y": np.round(features.clip(0, 6) * 32) / 32}


def trigger(node, config):
    return is_depthwise(node) and comes_from(node, "DequantizeLinear")
