from tidl_regress.offload import refused_by
from tidl_regress.toys.convolution import deconv

TWIN = {"stride": 2}
PARAMETERS = {"stride": range(1, 5), "kernel": range(2, 9)}


def toy(stride=4, kernel=4):
    return deconv(kernel, stride, pad=1)


trigger = refused_by("deconv_geometry")
