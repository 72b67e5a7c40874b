from tidl_regress.graphs import input_shape, producer
from tidl_regress.toys.convolution import conv

TWIN = {"batch": 1}
PARAMETERS = {"batch": range(1, 5)}


def toy(batch=2):
    return conv(pad=1, batch=batch)


def trigger(node, config):
    shape = input_shape(node)
    return producer(node) is None and len(shape) == 4 and shape[0] > 1
