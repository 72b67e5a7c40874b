from itertools import takewhile

from tidl_regress.graphs import attribute, parse, variable_inputs
from tidl_regress.graphs.ordinary import is_in_network, ordinary_range, ordinary_values
from tidl_regress.graphs.precision import MOVERS, is_asymmetric, upstream
from tidl_regress.offload import apart_from
from tidl_regress.rewrites.arithmetic import spell_out_activation

TWIN = {"op": "Tanh"}
PARAMETERS = {"op": ["HardSigmoid", "Neg", "Abs", "Tanh"]}

WEIGHTED = {"BatchNormalization", "Conv", "ConvTranspose", "Gemm", "InstanceNormalization", "MatMul"}
"""After one of these a scale is no power of two, so the type does not end at exactly 1."""


def toy(op="HardSigmoid<alpha=1.0, beta=0.5>"):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}(x) }}")


def trigger(node, config):
    if node.op_type == "Sub" and len(variable_inputs(node)) < 2:
        return False
    if config.bits == 16:
        return config.soc.name in {"am62a", "am67a"} or reaches_top(node, config)
    return config.bits == 8 and config.soc.name == "am62a" and node.op_type != "HardSwish"


def reaches_top(node, config):
    """Only two activations have no table at 16 bits on every SoC."""
    if node.op_type not in {"HardSigmoid", "HardSwish"}:
        return False
    # In a whole network, new data can exceed the calibrated range.
    if is_in_network(node) or ordinary_values(node) is None:
        return True
    # Scale type 4 leaves no room above that range. Only an input of the model is taken to keep to it.
    if is_asymmetric(config) and any(each.op_type not in MOVERS for each in upstream(node)):
        return True
    inside = takewhile(lambda each: not apart_from(node, config)(each), upstream(node))
    if node.op_type == "HardSwish" or any(each.op_type in WEIGHTED for each in inside):
        return False
    slope, offset = attribute(node, "alpha", 0.2), attribute(node, "beta", 0.5)
    return any(slope * end + offset >= 1 for end in ordinary_range(node))


rewrite = spell_out_activation
