from tidl_regress.graphs import parse, weights, window

TWIN = {"depth": ()}


def toy(depth=(1,)):
    shape = [1, 4, *depth, 8, 8]
    twos = [2] * (len(shape) - 2)
    return parse(
        f"""toy (float{shape} x) => (y) {{
            [up] y = ConvTranspose<kernel_shape={twos}, strides={twos}, pads={[0, 0] * len(twos)}>(x, w)
        }}""",
        w=weights(4, 4, *twos),
    )


def trigger(node, config):
    return len(window(node).kernel) == 3
