from tidl_regress.graphs import comes_from, ints, parse, producer

TWIN = {"add": False}


def toy(add=True, width=9120):
    return parse(
        f"""toy (float[1,3,24,{width}] x, float[1,3,2,{width}] grid) => (y{"" if add else ", rows"}) {{
            boxes = Slice(x, zero, four, height)
            offsets = Slice(x, twelve, sixteen, height)
            row = Slice(grid, zero, one, height)
            rows = Concat<axis=2>(row, row, row, row)
            {"[add] placed = Add(offsets, rows)" if add else ""}
            y = Concat<axis=2>(boxes, {"placed" if add else "offsets"})
        }}""",
        zero=ints(0),
        one=ints(1),
        four=ints(4),
        twelve=ints(12),
        sixteen=ints(16),
        height=ints(2),
    )


def trigger(node, config):
    for sliced, repeated in (0, 1), (1, 0):
        concat = producer(node, repeated, "Concat")
        if concat is not None and comes_from(node, "Slice", index=sliced):
            return len(set(concat.inputs)) < len(concat.inputs)
    return False
