from tidl_regress.graphs import window
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.convolutions import widen_even_kernel
from tidl_regress.toys.convolution import conv

TWIN = {"kernel": 5}
PARAMETERS = {"kernel": range(3, 9)}


def toy(kernel=6):
    return conv(kernel, stride=2, pad=2, size=16)


trigger = refused_by("conv_kernel", where=lambda node: window(node).kernel == (6, 6))
rewrite = widen_even_kernel
