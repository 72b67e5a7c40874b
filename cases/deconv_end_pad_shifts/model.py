from tidl_regress.graphs import weights, window
from tidl_regress.toys.patterns import spelt_out

TWIN = {"start": 1}
PARAMETERS = {"start": [0, 1], "end": [0, 1]}


def toy(start=0, end=1):
    geometry = f"kernel_shape=[4,4], strides=[2,2], pads={[start, start, end, end]}"
    return spelt_out(f"y = ConvTranspose<{geometry}>(x, w)", w=weights(4, 4, 4, 4))


def trigger(node, config):
    up = window(node)
    return up.kernel == (4, 4) and (up.pads[0] < up.pads[2] or up.pads[1] < up.pads[3])
