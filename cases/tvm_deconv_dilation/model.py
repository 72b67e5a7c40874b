from tidl_regress.graphs import window
from tidl_regress.toys.convolution import deconv

TWIN = {"dilation": 1}


def toy(dilation=3):
    return deconv(dilation=dilation)


def trigger(node, config):
    return any(dilation != 1 for dilation in window(node).dilations)
