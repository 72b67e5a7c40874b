from tidl_regress.graphs import attribute, parse
from tidl_regress.rewrites.attributes import state_defaults

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    settings = ', mode="bilinear", padding_mode="zeros"' * stated
    return parse(
        f"""toy (float[1,2,8,8] x, float[1,6,6,2] grid) => (y) {{
            [sample] y = GridSample<align_corners=1{settings}>(x, grid)
        }}""",
        opset=16,
    )


def trigger(node, config):
    return None in {attribute(node, "mode"), attribute(node, "padding_mode")}


rewrite = state_defaults
