from tidl_regress.graphs import attribute, parse, weights
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            [up] y = ConvTranspose<pads=[0,0,0,0], strides=[2,2]{", kernel_shape=[2,2]" * stated}>(x, w)
        }}""",
        w=weights(4, 4, 2, 2),
    )


def trigger(node, config):
    return attribute(node, "kernel_shape") is None


rewrite = state_defaults
