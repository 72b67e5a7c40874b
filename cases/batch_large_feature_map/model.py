import math

from tidl_regress.graphs import input_shape
from tidl_regress.toys.convolution import conv

TWIN = {"size": 16}
PARAMETERS = {"size": range(16, 225, 16)}


def toy(size=224):
    return conv(kernel=1, size=size, batch=2)


def trigger(node, config):
    shape = input_shape(node)
    return len(shape) == 4 and shape[0] > 1 and math.prod(shape[1:]) >= 8 * 224 * 224
