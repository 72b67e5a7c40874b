from tidl_regress.graphs import ints, parse
from tidl_regress.graphs.precision import accumulator_before, is_shared

TWIN = {"other": "x"}
PARAMETERS = {"other": ["sum", "x"], "count": [4, 16, 48]}


def toy(other="sum", count=16):
    return parse(
        f"""toy (float[32,64] x) => (y, z) {{
            sum = Add(x, x)
            [top] y, indices = TopK<axis=-1>(sum, count)
            z = Tanh({other})
        }}""",
        count=ints(count),
    )


def trigger(node, config):
    layer, between = accumulator_before(node)
    if config.bits == 32 or layer is None or layer.op_type in {"Clip", "Relu"}:
        return False
    return any(map(is_shared, [layer, *between]))
