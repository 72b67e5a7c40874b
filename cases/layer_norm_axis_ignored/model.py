from tidl_regress.graphs import output_shape
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.fusions import layer_norm
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import LAYER_NORM, spelt_out

TWIN = {"axis": 3}
PARAMETERS = {"axis": [1, 2, 3, -1]}


def toy(axis=1):
    return spelt_out(LAYER_NORM.replace("[-1]", f"[{axis}]"))


def trigger(node, config):
    axes = [operand(each, "axes", 1) for each in layer_norm(node) if each.op_type == "ReduceMean"]
    last = len(output_shape(node)) - 1
    return all(len(each) == 1 for each in axes) and any(each[0] not in {-1, last} for each in axes)


rewrite = fence_inputs
