from tidl_regress.graphs import attribute, input_shape, parse, weights, window

TWIN = {"extra": 0}
PARAMETERS = {"extra": [0, 1], "side": [2, 3], "size": [4, 7]}


def toy(extra=1, side=2, size=4):
    shape = [2 * (size - 1) + side + extra] * 2
    return parse(
        f"""toy (float[1,4,{size},{size}] x) => (y) {{
            [up] y = ConvTranspose<kernel_shape={[side] * 2}, strides=[2,2], output_shape={shape}>(x, w)
        }}""",
        w=weights(4, 4, side, side),
    )


def trigger(node, config):
    if not (wanted := attribute(node, "output_shape")):
        return False
    up, extras = window(node), attribute(node, "output_padding", (0, 0))
    axes = zip(wanted, input_shape(node)[2:], up.kernel, up.strides, extras, strict=False)
    return any(out > (size - 1) * stride + side + extra for out, size, side, stride, extra in axes)
