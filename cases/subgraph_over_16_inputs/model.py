from tidl_regress.graphs import parse

ROOM = 16
TWIN = {"count": ROOM}
PARAMETERS = {"count": [2, 16, 20, 22]}


def toy(count=22):
    given = ", ".join(f"float[1,2,4,8] x{number}" for number in range(count))
    sums = " ".join(f"sum{number} = Add(sum{number - 1}, x{number})" for number in range(1, count))
    return parse(f"toy ({given}) => (sum{count - 1}) {{ sum0 = Neg(x0) {sums} }}")


def trigger(node, config):
    """The readers of the first input that has no room stand for the subgraph."""
    graph = node.graph
    if "input_without_room" not in graph.meta:
        inputs = [value for value in graph.inputs if value.const_value is None]
        graph.meta["input_without_room"] = inputs[ROOM : ROOM + 1]
    return any(value in node.inputs for value in graph.meta["input_without_room"])
