from tidl_regress.graphs import ints, parse
from tidl_regress.graphs.precision import KEEPS_SCALE, accumulator_before

TWIN = {"op": "Relu"}
PARAMETERS = {"op": ["Sigmoid", "Softmax", "Tanh", "Relu"]}


def toy(op="Sigmoid"):
    return parse(
        f"""toy (float[32,64] x) => (y) {{
            logits = Add(x, x)
            scores = {op}(logits)
            [top] y, indices = TopK<axis=-1>(scores, count)
        }}""",
        count=ints(16),
    )


def trigger(node, config):
    layer, between = accumulator_before(node)
    if config.bits == 32 or layer is None or layer.op_type in {"Clip", "Relu"}:
        return False
    return any(each.op_type not in KEEPS_SCALE | {"Concat", "Relu"} for each in between)
