from tidl_regress.graphs import attribute, parse, weights, window
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            [up] y = ConvTranspose<kernel_shape=[2,2], strides=[2,2]{", pads=[0,0,0,0]" * stated}>(x, w)
        }}""",
        w=weights(4, 4, 2, 2),
    )


def trigger(node, config):
    is_automatic = attribute(node, "auto_pad", "NOTSET") != "NOTSET" or attribute(node, "output_shape")
    return not is_automatic and attribute(node, "pads") is None


def symptom(node, config):
    up = window(node)
    # The one geometry whose pads are not checked.
    return "compile-error" if (up.kernel, up.strides) == ((3, 3), (2, 2)) else None


rewrite = state_defaults
