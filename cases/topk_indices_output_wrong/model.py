from tidl_regress.graphs import input_shape, ints, parse
from tidl_regress.offload import apart_from, stays_on_arm

TWIN = {"output": "values"}
PARAMETERS = {"output": ["values, indices", "values"], "axis": [2, 3], "k": [1, 3]}


def toy(output="values, indices", axis=3, k=3):
    return parse(
        f"toy (float[1,4,8,8] x) => ({output}) {{ [top] values, indices = TopK<axis={axis}>(x, k) }}",
        k=ints(k),
    )


def trigger(node, config):
    indices = node.outputs[-1]
    leaves = indices.is_graph_output() or any(map(apart_from(node, config), indices.consumers()))
    return len(node.outputs) == 2 and leaves and not stays_on_arm(node, config)


def symptom(node, config):
    # The axis that grows is not among those of a matrix.
    return "wrong-output" if len(input_shape(node)) in {1, 2} else None
