from tidl_regress.graphs import ints, opset_of, parse
from tidl_regress.graphs.extents import operand, single_cut
from tidl_regress.rewrites.movement import plain_bounds

TWIN = {"stated": True}
PARAMETERS = {"stated": [False, True]}


def toy(stated=False):
    return parse(
        f"toy (float[8,16] x) => (y) {{ [slice] y = Slice(x, start, end{', axis' * stated}) }}",
        start=ints(1),
        end=ints(5),
        **({"axis": ints(0)} if stated else {}),
    )


def trigger(node, config):
    return opset_of(node) >= 10 and bool(single_cut(node)) and not operand(node, "axes", 3)


rewrite = plain_bounds
