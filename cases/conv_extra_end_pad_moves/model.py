from tidl_regress.graphs import weights, window
from tidl_regress.graphs.merges import merged_pads, outgrows_input
from tidl_regress.rewrites.padding import pad_evenly_then_slice
from tidl_regress.toys.patterns import spelt_out

TWIN = {"start": 2}
PARAMETERS = {"start": [0, 1, 2], "end": [2, 3]}


def toy(start=1, end=2):
    return spelt_out(f"y = Conv<pads={[start, start, end, end]}>(x, w)", w=weights(4, 4, 3, 3))


def trigger(node, config):
    old = window(node)
    is_end_heavy = len(old.pads) == 4 and (old.pads[0] < old.pads[2] or old.pads[1] < old.pads[3])
    return is_end_heavy and old.kernel != (1, 1) and outgrows_input(node) and not merged_pads(node)


rewrite = pad_evenly_then_slice
