from tidl_regress.graphs import parse, variable_inputs
from tidl_regress.rewrites.arithmetic import spell_out_activation

TWIN = {"op": "Tanh"}
PARAMETERS = {"op": ["HardSigmoid", "Neg", "Abs", "Tanh"]}

ON_EVERY_SOC = {"HardSigmoid", "HardSwish"}


def toy(op="HardSigmoid<alpha=1.0, beta=0.5>"):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}(x) }}")


def trigger(node, config):
    if node.op_type == "Sub" and len(variable_inputs(node)) < 2:
        return False
    if config.bits == 16:
        return node.op_type in ON_EVERY_SOC or config.soc.name in {"am62a", "am67a"}
    return config.bits == 8 and config.soc.name == "am62a" and node.op_type != "HardSwish"


rewrite = spell_out_activation
