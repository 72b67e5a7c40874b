from tidl_regress.graphs import input_shape, window
from tidl_regress.rewrites.convolutions import drop_idle_taps
from tidl_regress.toys.convolution import conv

TWIN = {"pad": 8}
PARAMETERS = {"pad": range(1, 19)}


def toy(pad=9):
    return conv(pad=pad, dilation=pad, size=8)


def trigger(node, config):
    shape, pads = input_shape(node), window(node).pads
    if config.soc.name not in {"am62a", "am67a"} or len(shape) != 4 or len(pads) != 4:
        return False
    _, left, _, right = pads
    return max(left, right) > shape[-1]


rewrite = drop_idle_taps
