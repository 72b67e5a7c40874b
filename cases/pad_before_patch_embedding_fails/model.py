from tidl_regress.graphs import ints, weights
from tidl_regress.graphs.merges import is_patch_embedding, merged_pads
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"pad": 4}
PARAMETERS = {"pad": [2, 4]}


def toy(pad=2):
    body = "padded = Pad(x, pads) y = Conv<strides=[4,4]>(padded, w, b)"
    return spelt_out(body, pads=ints(*[0, 0, pad, pad] * 2), w=weights(4, 4, 4, 4), b=weights(4) / 10)


def trigger(node, config):
    return bool(merged_pads(node)) and is_patch_embedding(node)


rewrite = fence_inputs
