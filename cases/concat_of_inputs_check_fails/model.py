from itertools import pairwise

from tidl_regress.graphs import parse
from tidl_regress.rewrites.fences import fence_inputs

TWIN = {"later_nodes": 1}
PARAMETERS = {"later_nodes": [0, 1, 2], "operands": ["a, b", "b, a", "a, b, a", "a, c"]}


def toy(later_nodes=0, operands="a, b"):
    names = [*(f"t{number}" for number in range(later_nodes)), "y"]
    rest = " ".join(f"{new} = Neg({old})" for old, new in pairwise(names))
    given = ", ".join(f"float[1,4,8,8] {name}" for name in "abc"[: 2 + ("c" in operands)])
    return parse(f"toy ({given}) => (y) {{ [concat] {names[0]} = Concat<axis=1>({operands}) {rest} }}")


def trigger(node, config):
    listed = [value for value in node.inputs if value and (value.is_graph_input() or value.producer())]
    if len(listed) != 2 or not any(value.is_graph_input() for value in listed):
        return False
    beyond = node.graph.inputs[len(node.graph) :]
    return any(value in beyond for value in listed)


rewrite = fence_inputs
