from tidl_regress.graphs import parse
from tidl_regress.rewrites.arithmetic import spell_out_activation

TWIN = {"op": "Relu"}  # with scale type 4, a Sigmoid is wrong on AM62A


def toy(op="HardSigmoid<alpha=1.0, beta=0.5>"):
    return parse(f"toy (float[1,4,8,8] x) => (y) {{ [gate] y = {op}(x) }}")


def trigger(node, config):
    return config.bits == 8


rewrite = spell_out_activation
