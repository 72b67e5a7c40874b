from tidl_regress.graphs import window
from tidl_regress.toys.convolution import deconv

TWIN = {"as_resize": True}
PARAMETERS = {"size": range(4, 65)}

toy = deconv


def trigger(node, config):
    up = window(node)
    return config.soc.name == "am68pa" and up.kernel == up.strides == (2, 2) and up.group == 1
