from tidl_regress.graphs import attribute, input_shape
from tidl_regress.offload import refused_by
from tidl_regress.toys.convolution import deconv

TWIN = {"stride": 2}
PARAMETERS = {"stride": range(1, 5), "kernel": range(2, 9)}


def toy(stride=4, kernel=4):
    return deconv(kernel, stride, pad=1)


# Pads that the node does not state may follow from the size of its input.
trigger = refused_by("deconv_geometry", where=lambda node: attribute(node, "pads") or input_shape(node))
