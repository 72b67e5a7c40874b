from tidl_regress.graphs import constant_layout, variable_inputs, weights
from tidl_regress.rewrites.respelling import negate_then_add
from tidl_regress.toys.patterns import spelt_out

TWIN = {"operands": "x, c"}
PARAMETERS = {"operands": ["c, x", "x, c"], "shape": [(1, 4, 8, 8), (8, 8), (8,), (4, 1, 1), (1,)]}


def toy(operands="c, x", shape=(1, 4, 8, 8)):
    return spelt_out(f"y = Sub({operands})", c=weights(*shape))


def trigger(node, config):
    return constant_layout(node, 0) == "other" and len(variable_inputs(node)) == 1


rewrite = negate_then_add
