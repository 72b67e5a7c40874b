from tidl_regress.graphs import attribute, input_shape, parse
from tidl_regress.graphs.tensors import is_map
from tidl_regress.outcome import Flow
from tidl_regress.rewrites.arithmetic import softmax_on_last_axis

TWIN = {"axis": 3}
PARAMETERS = {"axis": [0, 1, 2, 3, -3], "batch": [1, 2], "width": [1, 8]}


def toy(axis=1, batch=1, width=8):
    return parse(
        f"toy (float[{batch},4,6,{width}] x) => (y) {{ [softmax] y = Softmax<axis={axis}>(x) }}", opset=13
    )


def trigger(node, config):
    shape = input_shape(node)
    is_unchecked = config.options.flow is Flow.TIDLRT and is_map(shape)
    return is_unchecked and attribute(node, "axis", -1) % len(shape) < len(shape) - 2


rewrite = softmax_on_last_axis
