from tidl_regress.graphs import attribute, window
from tidl_regress.toys.convolution import deconv

TWIN = {"stride": 2}
PARAMETERS = {"stride": range(1, 5), "kernel": range(2, 9)}


def toy(stride=4, kernel=4):
    return deconv(kernel, stride, pad=1)


def trigger(node, config):
    up = window(node)
    if len(up.kernel) != 2:
        return False
    pads = tuple(map(max, up.pads[:2], up.pads[2:]))
    if (up.kernel, up.strides) == ((5, 5), (4, 4)) and config.release.since("11.2"):
        return pads != (1, 1)
    if up.strides != (2, 2) or up.kernel not in {(2, 2), (3, 3), (4, 4)}:
        return True
    if up.kernel == (3, 3) and config.release.since("11.2"):
        return False
    # The importer works out the pads itself where output_shape is given.
    needed = (0, 0) if up.kernel == (2, 2) else (1, 1)
    return pads != needed and not attribute(node, "output_shape")
