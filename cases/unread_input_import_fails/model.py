from tidl_regress.graphs import parse
from tidl_regress.outcome import Flow

TWIN = {"spare": False}
PARAMETERS = {"spare": [False, True]}


def toy(spare=True):
    return parse(f"toy (float[1,4,8,8] x{', float[1,4,8,8] spare' * spare}) => (y) {{ [first] y = Neg(x) }}")


def trigger(node, config):
    # The first node stands for the model.
    if config.options.flow is not Flow.TIDLRT or node is not node.graph[0]:
        return False
    return any(value.const_value is None and not value.uses() for value in node.graph.inputs)
