import numpy as np

from tidl_regress.graphs import attribute, input_shape, parse

TWIN = {"size": 128}
PARAMETERS = {"size": [64, 127, 128, 129, 160, 256]}


def toy(size=160):
    # Pixel centres, so that no rounding of the grid can pick a neighbour.
    pixels = np.random.RandomState(0).randint(size, size=(1, 16, 16, 2))
    return parse(
        f"""toy (float[1,2,{size},{size}] x) => (y) {{
            [warp] y = GridSample<mode="nearest", padding_mode="zeros", align_corners=0>(x, grid)
        }}""",
        opset=16,
        grid=((2 * pixels + 1) / size - 1).astype("float32"),
    )


def trigger(node, config):
    return attribute(node, "mode") == "nearest" and max(input_shape(node)[2:], default=0) > 128
