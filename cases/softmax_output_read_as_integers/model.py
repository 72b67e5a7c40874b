from tidl_regress.graphs import consumers, input_shape, parse
from tidl_regress.graphs.precision import MOVERS
from tidl_regress.offload import apart_from, ends_subgraph

TWIN = {"read": "x"}
PARAMETERS = {"read": ["p", "x"], "rows": [1, 2]}


def toy(read="p", rows=1):
    return parse(f"toy (float[{rows},16] x) => (p, y) {{ [odds] p = Softmax(x) y = Tanh({read}) }}")


def trigger(node, config):
    is_vector = sum(size > 1 for size in input_shape(node)) == 1
    if config.bits == 32 or not is_vector or not ends_subgraph(node, config):
        return False
    return any(each.op_type not in MOVERS and not apart_from(node, config)(each) for each in consumers(node))
