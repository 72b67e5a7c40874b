from tidl_regress.graphs import ints
from tidl_regress.graphs.fusions import wrap_around
from tidl_regress.graphs.merges import plane_pads
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"added": 0}
PARAMETERS = {"added": [0, 1]}


def toy(added=1):
    body = """
        padded = Pad(x, pads) first = Slice(padded, top, below_top, height)
        last = Slice(padded, above_bottom, bottom, height) y = Concat<axis=2>(last, padded, first)"""
    rows = {"top": 0, "below_top": 1, "above_bottom": 7 + 2 * added, "bottom": 8 + 2 * added, "height": 2}
    return spelt_out(
        body, pads=ints(*[0, 0, added, 0] * 2), **{name: ints(row) for name, row in rows.items()}
    )


def trigger(node, config):
    nodes = wrap_around(node)
    return bool(nodes) and any(plane_pads(nodes[0])[::2])


rewrite = fence_inputs
