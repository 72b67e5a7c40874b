from tidl_regress.offload import refused_by
from tidl_regress.rewrites.convolutions import stride_by_pool
from tidl_regress.toys.convolution import conv

TWIN = {"stride": 2}
PARAMETERS = {"stride": [1, 2, 3]}


def toy(stride=3):
    return conv(stride=stride, pad=1)


trigger = refused_by("conv_3x3_stride_3")
rewrite = stride_by_pool
