from tidl_regress.graphs import attribute, weights, window
from tidl_regress.toys.patterns import spelt_out

TWIN = {"added": 0}
PARAMETERS = {"added": [0, 1], "kernel": [2, 3]}


def toy(added=1, kernel=2):
    geometry = f"kernel_shape={[kernel] * 2}, strides=[2,2], pads=[0,0,0,0], output_padding={[added] * 2}"
    return spelt_out(f"y = ConvTranspose<{geometry}>(x, w)", w=weights(4, 4, kernel, kernel))


def trigger(node, config):
    up, added = window(node), attribute(node, "output_padding", ())
    if up.kernel not in {(2, 2), (4, 4)} or len(added) != 2:
        return False
    # Any pad in height gives the buffer spare rows.
    return added[1] > up.pads[3] or (added[0] > 0 and not any(up.pads[::2]))
