import math

from tidl_regress.graphs import ints, output_shape, parse, variable_inputs, weights
from tidl_regress.graphs.affine import source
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
    values = variable_inputs(node)
    if len(values) != 1 or (maker := source(node)) is None or maker.op_type != "Reshape":
        return False
    shape = output_shape(maker)
    return shape[-1:] == (1,) and math.prod(shape) > 1 and not is_map(shape)


rewrite = column_by_transpose
