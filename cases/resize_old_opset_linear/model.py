import numpy as np

from tidl_regress.graphs import attribute, floats, input_shape, opset_of, output_shape, parse

TWIN = {"mode": "nearest"}
PARAMETERS = {"mode": ["linear", "nearest"], "opset": [9, 10], "scale": [1, 2, 4], "size": [1, 2, 8]}


def toy(mode="linear", opset=10, scale=2, size=8):
    op = "Upsample" if opset < 10 else "Resize"
    return parse(
        f'toy (float[1,4,{size},{size}] x) => (y) {{ [resize] y = {op}<mode="{mode}">(x, scales) }}',
        opset=opset,
        scales=floats(1, 1, scale, scale),
    )


def right_values(x, mode="linear", scale=2, **params):
    size = x.shape[-1]
    places = np.arange(size * scale) / scale
    if mode == "nearest":
        places = np.floor(places)
    shares = np.stack([np.interp(places, range(size), pixel) for pixel in np.eye(size)])
    return {"y": (shares.T @ x @ shares).astype("float32")}


def trigger(node, config):
    sides = zip(input_shape(node)[-2:], output_shape(node)[-2:], strict=False)
    is_old_linear = 0 < opset_of(node) < 11 and attribute(node, "mode") == "linear"
    return is_old_linear and any(1 < before < after for before, after in sides)
