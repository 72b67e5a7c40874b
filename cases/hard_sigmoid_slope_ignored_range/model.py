from tidl_regress.graphs import attribute, parse, weights
from tidl_regress.graphs.precision import KEEPS_SCALE, accumulator_before, is_asymmetric
from tidl_regress.rewrites.arithmetic import spell_out_activation

TWIN = {"alpha": 0.2}
PARAMETERS = {"alpha": [0.05, 0.1, 1 / 6, 0.2]}


def toy(alpha=0.05, gain=10):
    return parse(
        f"""toy (float[1,8,16,16] x) => (y) {{
            wide = Conv<kernel_shape=[1,1]>(x, w)
            [gate] y = HardSigmoid<alpha={alpha}>(wide)
        }}""",
        w=weights(8, 8, 1, 1) * gain,
    )


def trigger(node, config):
    layer, between = accumulator_before(node) if is_asymmetric(config) else (None, [])
    if layer is None or any(each.op_type not in KEEPS_SCALE for each in between):
        return False
    reach, beta = 3 * abs(attribute(node, "alpha", 0.2)), attribute(node, "beta", 0.5)
    return reach < max(beta, 1 - beta) - 0.01


rewrite = spell_out_activation
