from tidl_regress.graphs import attribute, floats, input_shape, parse

TWIN = {"batch": 1}
PARAMETERS = {"batch": [1, 2, 3], "channels": [1, 3, 4]}


def toy(batch=2, channels=3):
    return parse(
        f"""toy (float[{batch},{channels},8,8] x) => (y) {{
            [up] y = Resize<mode="linear">(x, roi, scales)
        }}""",
        roi=floats(),
        scales=floats(1, 1, 2, 2),
    )


def trigger(node, config):
    shape = input_shape(node)
    return config.bits == 16 and attribute(node, "mode") == "linear" and len(shape) == 4 and shape[0] > 1
