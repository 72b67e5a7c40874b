from tidl_regress.graphs import attribute, parse, weights
from tidl_regress.graphs.ordinary import may_leave
from tidl_regress.graphs.precision import (
    AVERAGES,
    KEEPS_SCALE,
    NARROWED_TO,
    accumulator_before,
    is_asymmetric,
)

TWIN = {"pool": "MaxPool"}
PARAMETERS = {"pool": ["AveragePool", "MaxPool"], "gain": [2, 5, 10]}


def toy(pool="AveragePool", gain=10):
    return parse(
        f"""toy (float[1,8,16,16] x) => (y) {{
            wide = Conv<kernel_shape=[1,1]>(x, w)
            pooled = {pool}<kernel_shape=[2,2], strides=[2,2]>(wide)
            [gate] y = Tanh(pooled)
        }}""",
        w=weights(8, 8, 1, 1) * gain,
    )


def trigger(node, config):
    layer, between = accumulator_before(node) if is_asymmetric(config) else (None, [])
    if layer is None or any(each.op_type not in KEEPS_SCALE | AVERAGES | {"Resize"} for each in between):
        return False
    is_averaged = any(each.op_type in AVERAGES or attribute(each, "mode") == "linear" for each in between)
    return is_averaged and may_leave(between[-1], *NARROWED_TO[node.op_type])
