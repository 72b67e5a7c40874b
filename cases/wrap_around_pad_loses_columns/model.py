from tidl_regress.graphs import ints
from tidl_regress.graphs.fusions import wrap_around
from tidl_regress.graphs.merges import plane_pads
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"columns": 0}
PARAMETERS = {"columns": [0, 1, 2]}


def toy(columns=1):
    body = """
        padded = Pad(x, pads) first = Slice(padded, top, below_top, height)
        last = Slice(padded, above_bottom, bottom, height) y = Concat<axis=2>(last, padded, first)"""
    rows = {"top": 0, "below_top": 1, "above_bottom": 7, "bottom": 8, "height": 2}
    return spelt_out(
        body, pads=ints(*[0, 0, 0, columns] * 2), **{name: ints(row) for name, row in rows.items()}
    )


def trigger(node, config):
    nodes = wrap_around(node)
    return bool(nodes) and any(plane_pads(nodes[0])[1::2])


rewrite = fence_inputs
