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
    if not outgrows_input(node) or old.kernel == (1, 1) or merged_pads(node):
        return False
    return any(start < end for start, end in zip(old.pads[:2], old.pads[2:], strict=True))


rewrite = pad_evenly_then_slice
