from tidl_regress.graphs import attribute, input_shape, parse

TWIN = {"volume": False}
PARAMETERS = {"volume": [False, True], "op": ["AveragePool", "MaxPool"], "batch": [1, 2], "last": [1, 2]}


def toy(volume=True, op="AveragePool", batch=1, last=1):
    shape, sides = [batch, 2, 4, 6] + [8] * volume, [2, 2] + [last] * volume
    return parse(
        f"toy (float{shape} x) => (y) {{ [pool] y = {op}<kernel_shape={sides}, strides={sides}>(x) }}"
    )


def trigger(node, config):
    return attribute(node, "kernel_shape", ())[2:] == (1,) and input_shape(node)[:1] == (1,)
