import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tidl_regress.graphs import attribute, input_shape, parse, window
from tidl_regress.rewrites.pooling import pad_both_sides

TWIN = {"before": 1}
PARAMETERS = {"size": range(4, 17), "stride": [1, 2], "op": ["MaxPool", "AveragePool"]}
TESTED = {((2, 2), (2, 2)), ((3, 3), (1, 1)), ((3, 3), (2, 2))}


def toy(before=0, size=16, stride=1, op="MaxPool"):
    return parse(f"""toy (float[1,4,{size},{size}] x) => (y) {{
        [pool] y = {op}<kernel_shape=[3,3], strides={[stride] * 2}, pads={[before, before, 1, 1]}>(x)
    }}""")


def right_values(x, before=0, size=16, stride=1, op="MaxPool"):
    # onnx.reference gives the wrong shape for a MaxPool with these pads.
    padded = np.pad(x, [(0, 0), (0, 0), (before, 1), (before, 1)], constant_values=np.nan)
    patches = sliding_window_view(padded, (3, 3), axis=(2, 3))[:, :, ::stride, ::stride]
    return {"y": (np.nanmax if op == "MaxPool" else np.nanmean)(patches, axis=(4, 5))}


def trigger(node, config):
    pool, sizes = window(node), input_shape(node)[2:]
    if (pool.kernel, pool.strides) not in TESTED or pool.pads != (0, 0, 1, 1):
        return False
    whole = math.ceil if attribute(node, "ceil_mode") else math.floor
    side, stride = pool.kernel[0], pool.strides[0]
    return any(whole((size + 1 - side) / stride) != whole((size + 2 - side) / stride) for size in sizes)


rewrite = pad_both_sides
