import math

from tidl_regress.graphs import input_shape, ints, output_shape, parse, variable_inputs, weights
from tidl_regress.graphs.affine import source
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.tensors import is_map
from tidl_regress.rewrites.respelling import column_by_transpose

TWIN = {"columns": 2}
PARAMETERS = {"columns": [1, 2]}


def toy(columns=1):
    return parse(
        "toy (float[1,8] x) => (y) { column = Reshape(x, shape) y = MatMul(column, w) }",
        shape=ints(8 // columns, columns),
        w=weights(columns, 8),
    )


def trigger(node, config):
    if node.op_type.startswith("Reduce"):
        is_total = len(operand(node, "axes", 1)) == 1 and math.prod(output_shape(node)) == 1
        shape = input_shape(node) if is_total else ()
    else:
        maker = source(node) if len(variable_inputs(node)) == 1 else None
        shape = output_shape(maker) if maker and maker.op_type == "Reshape" else ()
    return shape[-1:] == (1,) and math.prod(shape) > 1 and not is_map(shape)


rewrite = column_by_transpose
