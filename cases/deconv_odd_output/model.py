from tidl_regress.graphs import attribute, window
from tidl_regress.toys.convolution import deconv

TWIN = {"kernel": 4}


def toy(kernel=3):
    return deconv(kernel, pad=1, size=16)


def trigger(node, config):
    up = window(node)
    if (up.kernel, up.strides, up.pads) != ((3, 3), (2, 2), (1, 1, 1, 1)):
        return False
    return attribute(node, "output_padding") != (1, 1)
