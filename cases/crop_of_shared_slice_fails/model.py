from tidl_regress.graphs import input_shape, ints, output_shape, producer
from tidl_regress.graphs.extents import cut_axis
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"axis": 1}
PARAMETERS = {"axis": [1, 2, 3]}


def toy(axis=3):
    body = f"band = Slice(x, start, end, height) y, z = Split<axis={axis}>(band)"
    return spelt_out(body, "y, z", start=ints(2), end=ints(6), height=ints(2))


def trigger(node, config):
    first = producer(node)
    if first is None or {cut_axis(first), cut_axis(node)} != {-1, -2}:
        return False
    return len(output_shape(first)) == len(input_shape(first)) and (
        len(node.outputs) > 1 or has_other_readers(node)
    )


rewrite = fence_inputs
