from tidl_regress.graphs import floats, ints, parse
from tidl_regress.graphs.extents import pads_plane_only
from tidl_regress.toys.operands import reaches_importer_as_variable

TWIN = {"fill": "zero"}
PARAMETERS = {"fill": ["zero", "level"], "pad": [1, 2]}


def toy(fill="level", pad=1, shape=()):
    return parse(
        f"""toy (float[1,4,8,8] x, float{list(shape) or ""} level) => (y) {{
            [pad] padded = Pad(x, pads, {fill})
            y = Sub(padded, level)
        }}""",
        pads=ints(0, 0, pad, pad, 0, 0, pad, pad),
        **({"zero": floats(0)} if fill == "zero" else {}),
    )


def trigger(node, config):
    return pads_plane_only(node) and reaches_importer_as_variable(node, 2, config)
