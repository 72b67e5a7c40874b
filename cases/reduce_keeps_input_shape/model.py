from tidl_regress.graphs import weights
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.placeholder import misled_reader
from tidl_regress.rewrites.fences import fence_output
from tidl_regress.toys.patterns import spelt_out

TWIN = {"axis": 3}
PARAMETERS = {"axis": [1, 2, 3], "op": ["ReduceMean", "ReduceSum"]}


def toy(axis=1, op="ReduceMean"):
    body = f"reduced = {op}<axes=[{axis}], keepdims=1>(x) y = Conv<pads=[1,1,1,1]>(reduced, w)"
    return spelt_out(body, w=weights(4, 1 if axis == 1 else 4, 3, 3))


def trigger(node, config):
    return len(operand(node, "axes", 1)) == 1 and misled_reader(node) is not None


rewrite = fence_output
