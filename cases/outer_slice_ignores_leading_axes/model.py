import math

from tidl_regress.graphs import input_shape, ints, output_shape, parse
from tidl_regress.graphs.extents import cut_axis
from tidl_regress.rewrites.respelling import cut_as_rows

TWIN = {"batch": 1}
PARAMETERS = {"batch": [1, 2], "start": [0, 1]}


def toy(batch=2, start=1):
    return parse(
        f"toy (float[{batch},4,2,4,4] x) => (y) {{ y = Slice(x, start, end, axis) }}",
        start=ints(start),
        end=ints(3),
        axis=ints(1),
    )


def trigger(node, config):
    axis, shape = cut_axis(node), input_shape(node)
    return axis is not None and axis < -3 and math.prod(shape[:axis]) > 1 and output_shape(node) != shape


rewrite = cut_as_rows
