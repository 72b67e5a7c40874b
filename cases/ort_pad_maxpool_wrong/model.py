from tidl_regress.graphs import comes_from
from tidl_regress.graphs.padded_pool import zero_pad_before
from tidl_regress.toys.pooling import pad_then_maxpool

TWIN = {"mode": "edge"}
PARAMETERS = {"pad": range(3), "kernel": range(2, 5)}

toy = pad_then_maxpool


def trigger(node, config):
    pad = zero_pad_before(node)
    if not config.options.optimiser or pad is None or pad.fills_a_window:
        return False
    # After a Relu no value is below the zeros.
    return not comes_from(pad.node, "Relu")
