from tidl_regress.graphs import input_shape, output_shape, window
from tidl_regress.toys.convolution import conv

TWIN = {"pad": 1}
PARAMETERS = {"pad": range(5)}


def toy(pad=2):
    return conv(pad=pad)


def trigger(node, config):
    geometry = window(node)
    sizes = input_shape(node)[2:], output_shape(node)[2:]
    axes = zip(*sizes, geometry.kernel, geometry.strides, geometry.dilations, strict=False)
    for before, after, side, stride, dilation in axes:
        reach = (side - 1) * dilation + 1
        if reach // 2 < ((after - 1) * stride + reach - before) // 2:
            return True
    return False
