from tidl_regress.toys.convolution import conv
from tidl_regress.toys.quantised import PREQUANTISED, qdq_conv

TWIN = {"quantised": False}
TWIN_OPTIONS = {PREQUANTISED: 0}


def toy(quantised=True):
    return qdq_conv() if quantised else conv()


def trigger(node, config):
    return config.options.listed(PREQUANTISED) == ["1"]
