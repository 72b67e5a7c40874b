from tidl_regress.graphs import parse, weights, window
from tidl_regress.rewrites.convolutions import deconv_as_4x4

TWIN = {"dilation": 1}
PARAMETERS = {"dilation": [1, 2, 3]}


def toy(dilation=2):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            [up] y = ConvTranspose<
                kernel_shape=[2,2], strides=[2,2], pads=[0,0,0,0], dilations={[dilation] * 2}
            >(x, w)
        }}""",
        w=weights(4, 4, 2, 2),
    )


def trigger(node, config):
    return max(window(node).dilations, default=1) > 1


rewrite = deconv_as_4x4
