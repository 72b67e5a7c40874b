from tidl_regress.graphs import attribute, input_shape, parse, weights
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"axes": 2}
PARAMETERS = {"axes": [2, 3], "side": [1, 3], "batch": [1, 2]}


def toy(axes=3, side=3, batch=1):
    return parse(
        f"toy (float{[batch, 2] + [6] * axes} x) => (y) {{ [conv] y = Conv(x, w) }}",
        w=weights(2, 2, *[side] * axes),
    )


def trigger(node, config):
    shape = input_shape(node)
    return len(shape) == 5 and shape[0] == 1 and attribute(node, "kernel_shape") is None


rewrite = state_defaults
