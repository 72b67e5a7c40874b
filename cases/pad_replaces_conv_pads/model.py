from tidl_regress.graphs import ints, weights, window
from tidl_regress.graphs.merges import merged_pads
from tidl_regress.graphs.neighbours import plane_is_hidden
from tidl_regress.rewrites.padding import absorb_pad
from tidl_regress.toys.patterns import spelt_out

TWIN = {"own": 0}
PARAMETERS = {"own": [0, 1], "added": [1, 2]}


def toy(own=1, added=1):
    return spelt_out(
        f"padded = Pad(x, pads) y = Conv<pads={[own] * 4}>(padded, w)",
        pads=ints(*[0, 0, added, added] * 2),
        w=weights(4, 4, 3, 3),
    )


def trigger(node, config):
    return bool(merged_pads(node)) and any(window(node).pads)


def symptom(node, config):
    return "wrong-output" if plane_is_hidden(node) else None


rewrite = absorb_pad
