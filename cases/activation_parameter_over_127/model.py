from tidl_regress.graphs import attribute, parse
from tidl_regress.rewrites.arithmetic import spell_out_activation

TWIN = {"alpha": 100.0}
PARAMETERS = {"op": ["HardSigmoid", "Elu"], "alpha": [100.0, 127.0, 128.0, 200.0]}


def toy(op="HardSigmoid", alpha=200.0):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}<alpha={alpha}>(x) }}")


def trigger(node, config):
    return any(not -128 <= attribute(node, name, 0) < 128 for name in ("alpha", "beta"))


rewrite = spell_out_activation
