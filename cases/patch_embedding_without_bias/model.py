from tidl_regress.graphs import weights
from tidl_regress.graphs.affine import after_affine_run
from tidl_regress.graphs.merges import is_patch_embedding
from tidl_regress.graphs.nodes import input_value
from tidl_regress.rewrites.respelling import add_zero_bias
from tidl_regress.toys.patterns import spelt_out

TWIN = {"has_bias": True}
PARAMETERS = {"has_bias": [False, True], "side": [4, 8]}


def toy(has_bias=False, side=4):
    body = f"y = Conv<strides={[side] * 2}>(x, w{', b' * has_bias})"
    return spelt_out(body, w=weights(32, 4, side, side), b=weights(32))


def trigger(node, config):
    # An affine node after it is merged first, and gives it a bias.
    return input_value(node, 2) is None and is_patch_embedding(node) and not after_affine_run(node)[1]


rewrite = add_zero_bias
