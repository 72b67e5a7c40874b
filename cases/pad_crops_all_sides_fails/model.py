from tidl_regress.graphs import ints
from tidl_regress.graphs.merges import plane_pads
from tidl_regress.rewrites.padding import crop_by_slice
from tidl_regress.toys.patterns import spelt_out

TWIN = {"right": 0}
PARAMETERS = {"right": [-1, 0, 1]}


def toy(right=-1):
    return spelt_out("cropped = Pad(x, pads) y = Tanh(cropped)", pads=ints(0, 0, -1, -1, 0, 0, -1, right))


def trigger(node, config):
    return max(plane_pads(node), default=0) < 0


rewrite = crop_by_slice
