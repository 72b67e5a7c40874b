from tidl_regress.graphs import ints, parse
from tidl_regress.graphs.ordinary import may_leave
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
    if config.bits == 32 or (layer and layer.op_type in {"Clip", "Relu"}):
        return False
    changes = {each.op_type for each in between} - KEEPS_SCALE - {"Concat", "Relu"}
    # A model input of the ordinary size fits the clipped range, unless its sign or its scale is turned.
    return bool(changes and (layer or changes & {"Abs", "Neg", "Softmax"} or may_leave(between[-1], -1, 1)))
