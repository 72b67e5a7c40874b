from tidl_regress.graphs.padded_pool import zero_pad_before
from tidl_regress.toys.pooling import pad_then_maxpool

TWIN = {"mode": "edge"}
PARAMETERS = {"pad": range(5), "kernel": range(2, 5)}

toy = pad_then_maxpool


def trigger(node, config):
    pad = zero_pad_before(node)
    return config.options.optimiser and pad is not None and pad.fills_a_window
