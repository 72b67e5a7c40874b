from tidl_regress.graphs import input_shape, weights, window
from tidl_regress.graphs.merges import merged_pads
from tidl_regress.rewrites.padding import drop_unused_pads
from tidl_regress.toys.patterns import spelt_out

TWIN = {"end": 0}
PARAMETERS = {"end": [0, 1]}


def toy(end=1):
    return spelt_out(f"y = Conv<strides=[2,2], pads={[0, 0, end, end]}>(x, w)", w=weights(4, 4, 2, 2))


def trigger(node, config):
    old, plane = window(node), input_shape(node)[2:]
    if not old.kernel == old.strides == (2, 2) or old.dilations != (1, 1) or merged_pads(node):
        return False
    top, left, bottom, right = old.pads
    spare = [(size + sum(old.pads[axis::2])) % 2 for axis, size in enumerate(plane)]
    return top < bottom and left < right and any(spare)


rewrite = drop_unused_pads
