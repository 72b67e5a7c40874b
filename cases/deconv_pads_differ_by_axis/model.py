from tidl_regress.graphs import input_shape, output_shape, weights, window
from tidl_regress.rewrites.padding import deconv_then_slice
from tidl_regress.toys.patterns import spelt_out

TWIN = {"left": 1}
PARAMETERS = {"top": [0, 1], "left": [0, 1]}


def toy(top=1, left=0):
    geometry = f"kernel_shape=[3,3], strides=[2,2], pads={[top, left, 1 - top, 1 - left]}"
    return spelt_out(f"y = ConvTranspose<{geometry}>(x, w)", w=weights(4, 4, 3, 3))


def trigger(node, config):
    up, doubled = window(node), tuple(2 * size for size in input_shape(node)[2:])
    if (up.kernel, up.strides) != ((3, 3), (2, 2)) or not doubled or output_shape(node)[2:] != doubled:
        return False
    return (up.pads[0] > 0) != (up.pads[1] > 0)


rewrite = deconv_then_slice
