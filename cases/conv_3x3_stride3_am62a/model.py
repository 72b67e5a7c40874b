from tidl_regress.graphs import window
from tidl_regress.rewrites.convolutions import stride_by_pool
from tidl_regress.toys.convolution import conv

TWIN = {"stride": 2}
PARAMETERS = {"stride": [1, 2, 3]}


def toy(stride=3):
    return conv(stride=stride, pad=1)


def trigger(node, config):
    geometry = window(node)
    return config.soc.name in {"am62a", "am67a"} and geometry.kernel == geometry.strides == (3, 3)


rewrite = stride_by_pool
