from tidl_regress.graphs import attribute, floats, parse
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    mode = '<mode="nearest">' * stated
    return parse(
        f"toy (float[1,4,8,8] x) => (y) {{ [up] y = Upsample{mode}(x, scales) }}",
        opset=9,
        scales=floats(1, 1, 2, 2),
    )


def trigger(node, config):
    return attribute(node, "mode") is None


rewrite = state_defaults
