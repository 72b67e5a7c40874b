from tidl_regress.graphs import input_shape, ints, parse

TWIN = {"output": "values"}
PARAMETERS = {"output": ["values, indices", "values"], "axis": [2, 3], "k": [1, 3]}


def toy(output="values, indices", axis=3, k=3):
    return parse(
        f"toy (float[1,4,8,8] x) => ({output}) {{ [top] values, indices = TopK<axis={axis}>(x, k) }}",
        k=ints(k),
    )


def trigger(node, config):
    indices = node.outputs[-1]
    # Most other readers of indices are on Arm.
    leaves = any(use.node.op_type not in {"Gather", "Reshape"} for use in indices.uses())
    return len(node.outputs) == 2 and (indices.is_graph_output() or leaves)


def symptom(node, config):
    # The axis that grows is not among those of a matrix.
    return "wrong-output" if len(input_shape(node)) in {1, 2} else None
