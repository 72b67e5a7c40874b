from tidl_regress.graphs.products import takes_in_transpose
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"first": "x"}
PARAMETERS = {"first": ["turned", "x"]}


def toy(first="turned"):
    return spelt_out(f"turned = Transpose<perm=[0,1,3,2]>(x) y = MatMul({first}, turned)")


def trigger(node, config):
    return node.inputs[0] is node.inputs[1] and takes_in_transpose(node) and config.soc.name != "am68pa"


rewrite = fence_inputs
