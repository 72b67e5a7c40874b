from tidl_regress.graphs import weights, window
from tidl_regress.graphs.affine import is_channel_scale
from tidl_regress.graphs.neighbours import plane_is_hidden
from tidl_regress.rewrites.padding import pad_apart
from tidl_regress.toys.patterns import spelt_out

TWIN = {"pad": 0}
PARAMETERS = {"pad": [0, 1, 2]}


def toy(pad=1):
    return spelt_out(f"y = Conv<group=4, pads={[pad] * 4}>(x, w, b)", w=weights(4, 1, 1, 1), b=weights(4))


def trigger(node, config):
    return is_channel_scale(node) and any(window(node).pads)


def symptom(node, config):
    return "wrong-output" if plane_is_hidden(node) else None


rewrite = pad_apart
