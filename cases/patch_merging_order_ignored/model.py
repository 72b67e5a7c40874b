from tidl_regress.graphs import comes_from, input_shape, ints, parse, producer
from tidl_regress.graphs.extents import operand

TWIN = {"order": "c00, c10, c01, c11"}
PARAMETERS = {"order": ["c00, c10, c01, c11", "c00, c01, c10, c11"]}


def toy(order="c00, c01, c10, c11"):
    corners = " ".join(
        f"r{row}{column} = Slice(grid, at{row}, end, at1, at2) "
        f"c{row}{column} = Slice(r{row}{column}, at{column}, end, at2, at2)"
        for column in (0, 1)
        for row in (0, 1)
    )
    body = f"grid = Reshape(x, shape) {corners} y = Concat<axis=3>({order})"
    numbers = {f"at{number}": ints(number) for number in range(3)}
    return parse(f"toy (float[1,64,4] x) => (y) {{ {body} }}", shape=ints(1, 8, 8, 4), end=ints(8), **numbers)


def trigger(node, config):
    if len(node.inputs) != 4 or not all(
        comes_from(node, "Slice", "Slice", "Reshape", index=at) for at in range(4)
    ):
        return False
    pairs = [(producer(producer(node, at)), producer(node, at)) for at in range(4)]
    rank, cuts = len(input_shape(node)), {cut: axis for pair in pairs for axis, cut in enumerate(pair, -3)}
    if len(cuts) != 8 or not all(halves(cut, axis, rank) for cut, axis in cuts.items()):
        return False
    corners = [operand(rows, "starts", 1) + operand(columns, "starts", 1) for rows, columns in pairs]
    return corners != [(0, 0), (1, 0), (0, 1), (1, 1)] and set(corners) == {(0, 0), (1, 0), (0, 1), (1, 1)}


def halves(cut, axis, rank):
    return operand(cut, "steps", 4) == (2,) and operand(cut, "axes", 3) in {(axis,), (axis + rank,)}
