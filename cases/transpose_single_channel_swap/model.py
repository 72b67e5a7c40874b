from tidl_regress.graphs import attribute, input_shape, parse
from tidl_regress.rewrites.movement import swap_plane_then_reshape

TWIN = {"channels": 2}
PARAMETERS = {"channels": [1, 2, 3]}


def toy(channels=1):
    return parse(f"toy (float[1,{channels},16,16] x) => (y) {{ [swap] y = Transpose<perm=[0,3,2,1]>(x) }}")


def trigger(node, config):
    shape = input_shape(node)
    order = attribute(node, "perm", range(len(shape))[::-1]) if shape else ()
    long = [axis for axis in order if shape[axis] > 1]
    keeps_sizes = [shape[axis] for axis in long] == [size for size in shape if size > 1]
    moves_by_ones = all(1 in (shape[place], shape[axis]) for place, axis in enumerate(order) if place != axis)
    return keeps_sizes and moves_by_ones and long != sorted(long)


rewrite = swap_plane_then_reshape
