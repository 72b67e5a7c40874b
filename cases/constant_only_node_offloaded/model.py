from tidl_regress.graphs import parse, variable_inputs, weights
from tidl_regress.rewrites.whole_graph import fold_constants

TWIN = {"op": None}
PARAMETERS = {"op": [None, "Identity", "Relu", "Neg", "Sigmoid", "Abs"]}


def toy(op="Identity"):
    made, offset = (f"[fixed] copy = {op}(w)", "copy") if op else ("", "w")
    return parse(
        f"toy (float[1,4,8,8] x) => (y) {{ {made} y = Add(x, {offset}) }}", w=weights(1, 4, 8, 8) * 8
    )


def trigger(node, config):
    return not variable_inputs(node)


rewrite = fold_constants
