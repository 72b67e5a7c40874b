import numpy as np

from tidl_regress.graphs import attribute, constant, ints, opset_of, parse
from tidl_regress.graphs.extents import operand

TWIN = {"mode": "constant"}
PARAMETERS = {"mode": ["constant", "edge", "reflect"], "value": [0.0, 1.0], "pad": [0, 1, 2]}


def toy(mode="edge", value=0.0, pad=1):
    return parse(
        f'toy (float[1,4,8,8] x) => (y) {{ [pad] y = Pad<mode="{mode}">(x, pads, value) }}',
        pads=ints(0, 0, pad, pad, 0, 0, pad, pad),
        value=np.array(value, "float32"),
    )


def trigger(node, config):
    if attribute(node, "mode", "constant") == "constant" or max(operand(node, "pads", 1), default=0) <= 0:
        return False
    value = attribute(node, "value", 0) if opset_of(node) < 11 else constant(node, 2)
    return value is not None and not np.any(value)
