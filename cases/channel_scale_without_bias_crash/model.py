import numpy as np

from tidl_regress.graphs import floats, weights
from tidl_regress.graphs.affine import is_channel_scale
from tidl_regress.graphs.merges import folded_forward
from tidl_regress.graphs.nodes import input_value
from tidl_regress.offload import stays_on_arm
from tidl_regress.rewrites.fences import fence_output
from tidl_regress.toys.patterns import spelt_out

TWIN = {"biased": True}
PARAMETERS = {"biased": [False, True]}


def toy(biased=False):
    return spelt_out(
        f"scaled = Conv<group=4>(x, factors{', zeros' * biased}) y = Conv(scaled, w)",
        factors=floats(1, 0.5, -1, 0.75).reshape(4, 1, 1, 1),
        w=weights(4, 4, 3, 3),
        **({"zeros": np.zeros(4, "float32")} if biased else {}),
    )


def trigger(node, config):
    if not is_channel_scale(node) or input_value(node, 2) is not None:
        return False
    folded = folded_forward(node, config)
    return folded is not None and not stays_on_arm(folded[1], config)


rewrite = fence_output
