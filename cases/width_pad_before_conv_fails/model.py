from tidl_regress.graphs import ints, weights, window
from tidl_regress.graphs.affine import is_channel_scale
from tidl_regress.graphs.merges import merged_pads, pads_before, pads_on_the_fly
from tidl_regress.rewrites.padding import pad_evenly_then_slice
from tidl_regress.toys.patterns import spelt_out

TWIN = {"rows": 1}
PARAMETERS = {"rows": [0, 1], "kernel": [1, 3]}


def toy(rows=0, kernel=3):
    body = "padded = Pad(x, pads) y = Conv(padded, w)"
    return spelt_out(body, pads=ints(*[0, 0, rows, 1] * 2), w=weights(4, 4, kernel, kernel))


def trigger(node, config):
    old = window(node)
    if (
        len(old.pads) != 4
        or merged_pads(node)
        or old.kernel == old.strides == (2, 2)
        or not pads_on_the_fly(config)
    ):
        return False
    is_moved_out = old.kernel == old.strides == (1, 1) and not is_channel_scale(node)
    pads = (old.pads if is_moved_out else ()) if any(old.pads) else pads_before(node)
    return bool(pads) and pads[0] == pads[2] == 0 < pads[1] == pads[3]


rewrite = pad_evenly_then_slice
