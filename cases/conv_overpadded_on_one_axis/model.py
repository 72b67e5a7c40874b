from tidl_regress.graphs import weights, window
from tidl_regress.graphs.merges import merged_pads, pads_before, pads_on_the_fly
from tidl_regress.rewrites.padding import pad_evenly_then_slice
from tidl_regress.toys.patterns import spelt_out

TWIN = {"rows": 1}
PARAMETERS = {"rows": [0, 1, 2], "columns": [0, 1, 2]}


def toy(rows=0, columns=2):
    return spelt_out(f"y = Conv<pads={[rows, columns] * 2}>(x, w)", w=weights(4, 4, 3, 3))


def trigger(node, config):
    old, added = window(node), pads_before(node)
    if len(old.pads) != 4 or old.strides != (1, 1) or merged_pads(node) or not pads_on_the_fly(config):
        return False
    is_moved_in = added and not any(old.pads) and added[1] == added[3] and (added[0] or added[2])
    pads = (0, added[1], 0, added[3]) if is_moved_in else old.pads
    spans = [(side - 1) * gap for side, gap in zip(old.kernel, old.dilations, strict=True)]
    is_wide = [pads[at] > span // 2 or pads[at + 2] > span - span // 2 for at, span in enumerate(spans)]
    return any(spans[at] and not any(pads[at::2]) and is_wide[1 - at] for at in (0, 1))


rewrite = pad_evenly_then_slice
