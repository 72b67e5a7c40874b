import math

from tidl_regress.graphs import floats, input_shape, weights, window
from tidl_regress.graphs.affine import terms
from tidl_regress.graphs.merges import folded_forward
from tidl_regress.offload import on_arm, stays_on_arm
from tidl_regress.rewrites.fences import fence_output
from tidl_regress.toys.patterns import spelt_out

TWIN = {"group": 1}
PARAMETERS = {"group": [1, 2, 4], "kernel": [2, 3]}


def toy(group=4, kernel=3):
    return spelt_out(
        f"scaled = Mul(x, factors) y = Conv<group={group}>(scaled, w)",
        factors=floats(3, 0.5, -2, 4).reshape(4, 1, 1),
        w=weights(4, 4 // group, kernel, kernel),
    )


def trigger(node, config):
    layer, conv = folded_forward(node, config, on_arm(config)) or ([], None)
    if not layer or window(conv).group == 1 or stays_on_arm(conv, config):
        return False
    # One factor for all still reaches every weight, if the weights of a filter divide among the channels.
    is_uniform = all((found := terms(each)) and found[0].size == found[1].size == 1 for each in layer)
    return not is_uniform or math.prod(input_shape(conv, 1)[1:]) % input_shape(conv)[1] != 0


rewrite = fence_output
