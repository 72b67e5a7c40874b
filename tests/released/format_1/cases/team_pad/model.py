from tidl_regress.graphs import attribute, ints, parse, producer

TWIN = {"mode": "edge"}
PARAMETERS = {"mode": ["edge", "constant"]}


def toy(mode="constant"):
    return parse(
        f"""toy (float[1,2,4,4] x) => (y) {{
            pad = Pad<mode="{mode}">(x, pads)
            y = MaxPool<kernel_shape=[2,2], strides=[2,2], pads=[0,0,0,0]>(pad)
        }}""",
        pads=ints(0, 0, 1, 1, 0, 0, 1, 1),
    )


def trigger(node, config):
    return (
        config.options.optimiser
        and producer(node, 0, "Pad") is not None
        and attribute(producer(node, 0), "mode") == "constant"
    )
