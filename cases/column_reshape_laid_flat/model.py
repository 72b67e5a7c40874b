import math

from tidl_regress.graphs import input_shape, ints, output_shape, parse, variable_inputs, weights
from tidl_regress.graphs.affine import source
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.precision import SUMS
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
    if node.op_type in SUMS:
        shape, axes = input_shape(node), operand(node, "axes", 1)
        is_last = bool(shape) and [axis % len(shape) for axis in axes] == [len(shape) - 1]
        is_column = is_last or (len(axes) == 1 and math.prod(output_shape(node)) == 1)
    else:
        maker = source(node) if len(variable_inputs(node)) == 1 else None
        shape = output_shape(maker) if maker and maker.op_type == "Reshape" else ()
        is_column = not is_map(shape)
    return is_column and shape[-1:] == (1,) and math.prod(shape) > 1


def symptom(node, config):
    return "wrong-output" if node.op_type in SUMS else None


rewrite = column_by_transpose
