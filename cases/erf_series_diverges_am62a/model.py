from tidl_regress.graphs import feeds, parse

TWIN = {"op": "Tanh"}
PARAMETERS = {"span": [1.0, 1.5, 2.0, 3.0]}


def toy(op="Erf", span=3.0):
    return parse(f"toy (float[1,8,8,8] x) => (y) {{ [active] y = {op}(x) }}")


def inputs(rng, op="Erf", span=3.0):
    return {"x": rng.uniform(-span, span, (1, 8, 8, 8)).astype("float32")}


def trigger(node, config):
    is_computed = (config.soc.name, config.bits) in {("am62a", 8), ("am62a", 16), ("am67a", 16)}
    return is_computed and not feeds(node, "Add", "Mul")
