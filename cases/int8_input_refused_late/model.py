from tidl_regress.graphs import parse, weights

TWIN = {"dtype": "uint8"}
PARAMETERS = {"dtype": ["int8", "int16", "uint8", "uint16"]}


def toy(dtype="int8"):
    return parse(
        f"""toy ({dtype}[1,4,8,8] x) => (y) {{
            [cast] real = Cast<to=1>(x)
            y = Conv<kernel_shape=[1,1]>(real, w)
        }}""",
        w=weights(4, 4, 1, 1),
    )


def trigger(node, config):
    x = node.inputs[0]
    return x.is_graph_input() and x.dtype is not None and x.dtype.name in {"INT8", "INT16", "UINT16"}
