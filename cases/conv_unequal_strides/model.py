from tidl_regress.graphs import window
from tidl_regress.rewrites.convolutions import stride_by_pool
from tidl_regress.toys.convolution import conv

TWIN = {"column_stride": 2}
PARAMETERS = {"column_stride": [1, 2, 3]}


def toy(column_stride=1):
    return conv(stride=[2, column_stride], pad=1)


def trigger(node, config):
    strides = window(node).strides
    return len(strides) == 2 and strides[0] != strides[1]


rewrite = stride_by_pool
