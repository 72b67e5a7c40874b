from tidl_regress.toys.convolution import deconv

TWIN = {}
TWIN_OPTIONS = {"tensor_bits": 8}

toy = deconv


def trigger(node, config):
    return config.bits == 16 and config.soc.name in {"am62a", "am67a"}
