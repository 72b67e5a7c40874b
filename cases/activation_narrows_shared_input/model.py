from tidl_regress.graphs import only_reader, parse, weights
from tidl_regress.graphs.ordinary import may_leave
from tidl_regress.graphs.precision import (
    KEEPS_SCALE,
    NARROWED_TO,
    accumulator_before,
    is_asymmetric,
    is_shared,
)
from tidl_regress.offload import stays_on_arm

TWIN = {"other": "x"}
PARAMETERS = {"op": ["Sigmoid", "Tanh"], "gain": [2, 5, 10, 20]}


def toy(op="Sigmoid", other="wide", gain=20):
    return parse(
        f"""toy (float[1,8,16,16] x) => (y, z) {{
            wide = Conv<kernel_shape=[1,1]>(x, w)
            [gate] y = {op}(wide)
            z = Add({other}, {other})
        }}""",
        w=weights(8, 8, 1, 1) * gain,
    )


def trigger(node, config):
    layer, between = accumulator_before(node) if is_asymmetric(config) else (None, [])
    if layer is None or any(each.op_type not in KEEPS_SCALE for each in between):
        return False
    if any(stays_on_arm(each, config) for each in (layer, *between)):
        return False
    # x * Sigmoid(x) becomes one layer, which clips nothing.
    product = only_reader(node, "Mul") if node.op_type == "Sigmoid" else None
    is_silu = product is not None and node.inputs[0] in product.inputs
    if is_silu or not any(map(is_shared, [layer, *between])):
        return False
    return may_leave([node, *between][-1], *NARROWED_TO[node.op_type])
