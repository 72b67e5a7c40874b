from tidl_regress.graphs import parse, variable_inputs

TWIN = {"dtype": "uint8"}
PARAMETERS = {"dtype": ["bool", "double", "float16", "uint8"]}


def toy(dtype="bool"):
    return parse(
        f"""toy (float[1,4,8,8] x, {dtype}[1,4,8,8] mask) => (y) {{
            [cast] gate = Cast<to=1>(mask)
            y = Mul(x, gate)
        }}"""
    )


def trigger(node, config):
    values = [*variable_inputs(node), *node.outputs]
    if node.op_type == "Cast":
        values = [value for value in values if value.is_graph_input() or value.is_graph_output()]
    return any(
        value.dtype is not None and value.dtype.name in {"BOOL", "DOUBLE", "FLOAT16"} for value in values
    )
