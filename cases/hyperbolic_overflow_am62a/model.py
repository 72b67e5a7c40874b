from tidl_regress.graphs import parse

TWIN = {"op": "Exp"}
PARAMETERS = {"op": ["Sinh", "Cosh"], "high": [8.0, 10.0, 12.0]}


def toy(op="Sinh", high=12.0):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}(x) }}")


def inputs(rng, op="Sinh", high=12.0):
    return {"x": rng.uniform(high - 3, high, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    return (config.soc.name, config.bits) in {("am62a", 8), ("am62a", 16), ("am67a", 16)}
