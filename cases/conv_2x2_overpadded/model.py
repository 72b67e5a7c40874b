from tidl_regress.graphs import input_shape, output_shape, parse, weights, window
from tidl_regress.graphs.merges import outgrows_input, pads_on_the_fly
from tidl_regress.rewrites.convolutions import widen_even_kernel

TWIN = {"width": 7}
PARAMETERS = {"width": range(6, 10), "pad": [0, 1, 2], "kernel": [2, 3]}


def toy(width=8, pad=1, kernel=2):
    return parse(
        f"toy (float[1,4,8,{width}] x) => (y) {{ [conv] y = Conv<pads={[pad] * 4}>(x, w) }}",
        w=weights(4, 4, kernel, kernel),
    )


def trigger(node, config):
    conv = window(node)
    if conv.kernel != (2, 2) or not conv.strides == conv.dilations == (1, 1) or not outgrows_input(node):
        return False
    width = input_shape(node)[-1]
    return pads_on_the_fly(config) and width % 2 == 0 and output_shape(node)[-1] > width


rewrite = widen_even_kernel
