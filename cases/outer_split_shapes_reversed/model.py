from tidl_regress.graphs import output_shape, parse
from tidl_regress.graphs.extents import cut_axis
from tidl_regress.rewrites.respelling import cut_as_rows

TWIN = {"first": 2}
PARAMETERS = {"first": [1, 2, 3]}


def toy(first=1):
    return parse(
        f"toy (float[4,2,4,4] x) => (y, z) {{ y, z = Split<axis=0, split={[first, 4 - first]}>(x) }}"
    )


def trigger(node, config):
    shapes = [output_shape(node, index) for index in range(len(node.outputs))]
    return (cut_axis(node) or 0) < -3 and shapes != shapes[::-1]


rewrite = cut_as_rows
