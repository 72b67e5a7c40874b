from tidl_regress.graphs import weights
from tidl_regress.graphs.merges import activated, is_patch_embedding
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"activation": "Tanh"}
PARAMETERS = {"activation": ["Relu", "Tanh"], "side": [2, 4]}


def toy(activation="Relu", side=4):
    body = f"patches = Conv<strides={[side] * 2}>(x, w, b) y = {activation}(patches)"
    return spelt_out(body, w=weights(8, 4, side, side), b=weights(8) / 10)


def trigger(node, config):
    return is_patch_embedding(activated(node))


rewrite = fence_inputs
