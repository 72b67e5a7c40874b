from tidl_regress.graphs import weights, window
from tidl_regress.graphs.affine import adds_offset
from tidl_regress.graphs.merges import folded_forward, merged_pads
from tidl_regress.offload import on_arm, stays_on_arm
from tidl_regress.rewrites.fences import fence_output
from tidl_regress.toys.patterns import spelt_out

TWIN = {"pad": 0}
PARAMETERS = {"pad": [0, 1], "offset": [0.0, 0.5]}


def toy(pad=1, offset=0.5):
    body = f"shifted = Add(x, offset) y = Conv<pads={[pad] * 4}>(shifted, w)"
    return spelt_out(body, offset=offset, w=weights(4, 4, 3, 3))


def trigger(node, config):
    layer, conv = folded_forward(node, config, on_arm(config)) or ([], None)
    if not any(map(adds_offset, layer)) or stays_on_arm(conv, config):
        return False
    return any(merged_pads(conv) or window(conv).pads)


rewrite = fence_output
