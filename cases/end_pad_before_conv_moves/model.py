from tidl_regress.graphs import ints, weights, window
from tidl_regress.graphs.merges import merged_pads, pads_on_the_fly
from tidl_regress.rewrites.padding import absorb_pad
from tidl_regress.toys.patterns import spelt_out

TWIN = {"start": 1}
PARAMETERS = {"start": [0, 1], "stride": [1, 2]}


def toy(start=0, stride=2):
    return spelt_out(
        f"padded = Pad(x, pads) y = Conv<strides={[stride] * 2}>(padded, w)",
        pads=ints(0, 0, start, start, 0, 0, 1, 1),
        w=weights(4, 4, 3, 3),
    )


def trigger(node, config):
    pads = merged_pads(node)
    if not pads or any(window(node).pads):
        return False
    keeps_sides = config.bits != 32 and pads_on_the_fly(config) and window(node).strides == (1, 1)
    return not keeps_sides and (pads[0] < pads[2] or pads[1] < pads[3])


rewrite = absorb_pad
