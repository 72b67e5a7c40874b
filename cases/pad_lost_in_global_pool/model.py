from tidl_regress.graphs import ints
from tidl_regress.graphs.merges import merged_pads
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"pad": 0}
PARAMETERS = {"pad": [0, 1, 2]}


def toy(pad=2):
    return spelt_out("padded = Pad(x, pads) y = GlobalAveragePool(padded)", pads=ints(*[0, 0, pad, pad] * 2))


def trigger(node, config):
    return any(merged_pads(node))


rewrite = fence_inputs
