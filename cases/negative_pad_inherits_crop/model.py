from tidl_regress.graphs import ints
from tidl_regress.graphs.merges import plane_pads
from tidl_regress.graphs.neighbours import nearest_ancestors
from tidl_regress.rewrites.padding import crop_by_slice
from tidl_regress.toys.patterns import spelt_out

TWIN = {"top": 0}
PARAMETERS = {"top": [-1, 0, 1], "left": [-2, 0, 1]}


def toy(top=-1, left=-2):
    return spelt_out(
        "lower = Pad(x, first) active = Tanh(lower) y = Pad(active, second)",
        first=ints(0, 0, top, 0, 0, 0, 0, 0),
        second=ints(0, 0, 0, left, 0, 0, 0, 0),
    )


def trigger(node, config):
    pads = plane_pads(node)
    if min(pads, default=0) >= 0:
        return False
    earlier = (plane_pads(each) for each in nearest_ancestors(node))
    return any(was < 0 <= now for old in earlier for was, now in zip(old, pads, strict=False))


rewrite = crop_by_slice
