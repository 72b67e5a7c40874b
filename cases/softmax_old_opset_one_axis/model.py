import math

import numpy as np

from tidl_regress.graphs import attribute, input_shape, opset_of, parse
from tidl_regress.outcome import Flow
from tidl_regress.rewrites.arithmetic import softmax_on_last_axis

TWIN = {"opset": 13}
PARAMETERS = {"opset": [11, 13], "axis": [None, 2, 3, -1, -2], "height": [1, 4], "width": [1, 8]}


def toy(opset=11, axis=2, height=4, width=8):
    stated = "" if axis is None else f"<axis={axis}>"
    return parse(
        f"toy (float[1,2,{height},{width}] x) => (y) {{ [softmax] y = Softmax{stated}(x) }}", opset=opset
    )


def right_values(x, opset=11, axis=2, **params):
    if axis is None:
        axis = 1 if opset < 13 else -1
    axes = tuple(range(axis % x.ndim, x.ndim)) if opset < 13 else axis
    return {"y": np.exp(x) / np.exp(x).sum(axes, keepdims=True)}


def trigger(node, config):
    shape, axis = input_shape(node), attribute(node, "axis")
    if not 0 < opset_of(node) < 13 or len(shape) < 2:
        return False
    if axis is None:
        # ONNX Runtime fills in the default, but only after TIDL has accepted the node.
        is_refused_late = len(shape) > 3 and config.options.flow is Flow.ONNXRT
        return is_refused_late or math.prod(shape[2:]) > 1 or math.prod(shape[1:-1]) > 1
    return axis % len(shape) == len(shape) - 2 and shape[-1] > 1


rewrite = softmax_on_last_axis
