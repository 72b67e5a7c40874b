from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import is_asymmetric

TWIN = {"op": "Tanh"}
PARAMETERS = {"op": ["HardSigmoid", "Abs", "Tanh"]}


def toy(op="HardSigmoid"):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}(x) }}")


def trigger(node, config):
    if not is_asymmetric(config):
        return False
    has_few_tables = (config.soc.name, config.bits) in {("am62a", 8), ("am62a", 16), ("am67a", 16)}
    return has_few_tables or (config.bits == 16 and node.op_type == "HardSigmoid")
