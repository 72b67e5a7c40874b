from tidl_regress.graphs import ints
from tidl_regress.graphs.fusions import wrap_around
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"read": "padded"}
PARAMETERS = {"read": ["first", "last", "padded"]}


def toy(read="first"):
    body = f"""
        padded = Pad(x, pads) first = Slice(padded, top, below_top, height)
        last = Slice(padded, above_bottom, bottom, height) y = Concat<axis=2>(last, padded, first)
        z = Tanh({read})"""
    rows = {"top": 0, "below_top": 1, "above_bottom": 7, "bottom": 8, "height": 2}
    return spelt_out(
        body, "y, z", pads=ints(*[0, 0, 0, 1] * 2), **{name: ints(row) for name, row in rows.items()}
    )


def trigger(node, config):
    return bool(wrap_around(node)) and (has_other_readers(node, 0) or has_other_readers(node, 2))


rewrite = fence_inputs
