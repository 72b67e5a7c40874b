from tidl_regress.graphs import ints
from tidl_regress.graphs.merges import merged_pads
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"merged": False}
PARAMETERS = {"start": [0, 1], "merged": [True, False]}


def toy(start=1, merged=True):
    geometry = "kernel_shape=[3,3], strides=[2,2]"
    if merged:
        pool = f"padded = Pad(active, pads) y = MaxPool<{geometry}>(padded)"
    else:
        pool = f"y = MaxPool<{geometry}, pads={[start, start, 1, 1]}>(active)"
    return spelt_out(f"active = Relu(x) {pool}", pads=ints(0, 0, start, start, 0, 0, 1, 1))


def trigger(node, config):
    return config.bits == 32 and any(merged_pads(node)[:2])


rewrite = fence_inputs
