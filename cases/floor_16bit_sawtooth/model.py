from tidl_regress.graphs import parse

TWIN = {"op": "Tanh"}
PARAMETERS = {"op": ["Floor", "Tanh"]}


def toy(op="Floor"):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [whole] y = {op}(x) }}")


def trigger(node, config):
    return config.bits == 16 and config.soc.name not in {"am62a", "am67a"}
