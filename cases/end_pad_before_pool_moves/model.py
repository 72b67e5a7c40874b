from tidl_regress.graphs import input_shape, ints, producer, window
from tidl_regress.graphs.merges import merged_pads, needed_pads
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"merged": False}
PARAMETERS = {"start": [0, 1], "merged": [True, False]}


def toy(start=0, merged=True):
    geometry = "kernel_shape=[3,3], strides=[2,2]"
    if merged:
        pool = f"padded = Pad(active, pads) y = MaxPool<{geometry}>(padded)"
    else:
        pool = f"y = MaxPool<{geometry}, pads={[start, start, 1, 1]}>(active)"
    return spelt_out(f"active = Relu(x) {pool}", pads=ints(0, 0, start, start, 0, 0, 1, 1))


def trigger(node, config):
    pads = merged_pads(node)
    if not any(pads) or len(input_shape(node)) != 4:
        return False
    if config.bits == 32:
        return any(pads[:2])
    starts = tuple(added + own for added, own in zip(pads[:2], window(node).pads, strict=False))
    return starts != tuple((total + 1) // 2 for total in needed_pads(node, input_shape(producer(node))[2:]))


rewrite = fence_inputs
