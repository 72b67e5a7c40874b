from tidl_regress.graphs import window
from tidl_regress.toys.convolution import conv

TWIN = {"pad": 1}
PARAMETERS = {"kernel": [1, 3, 5, 7], "size": range(8, 65)}

toy = conv


def trigger(node, config):
    return config.bits == 16 and config.soc.name == "am68pa" and not any(window(node).pads)
