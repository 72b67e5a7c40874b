from tidl_regress.graphs import attribute, ints, parse
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    return parse(
        f"toy (float[8,16] x) => (y) {{ [pick] y = Gather{'<axis=0>' * stated}(x, rows) }}",
        rows=ints(5, 1, 3),
    )


def trigger(node, config):
    return attribute(node, "axis") is None


rewrite = state_defaults
