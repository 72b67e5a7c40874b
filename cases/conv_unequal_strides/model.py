from tidl_regress.offload import refused_by
from tidl_regress.rewrites.convolutions import stride_by_pool
from tidl_regress.toys.convolution import conv

TWIN = {"column_stride": 2}
PARAMETERS = {"column_stride": [1, 2, 3]}


def toy(column_stride=1):
    return conv(stride=[2, column_stride], pad=1)


trigger = refused_by("conv_unequal_strides")
rewrite = stride_by_pool
