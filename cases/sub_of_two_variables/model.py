from tidl_regress.graphs import parse
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.arithmetic import add_negated

TWIN = {"op": "Add"}


def toy(op="Sub"):
    return parse(f"toy (float[1,4,8,8] a, float[1,4,8,8] b) => (y) {{ [combine] y = {op}(a, b) }}")


def inputs(rng, **params):
    # Short of the lowest code, which AM62A negates wrongly.
    return {"b": rng.uniform(-0.9, 0.9, (1, 4, 8, 8)).astype("float32")}


trigger = refused_by("sub_of_variables")
rewrite = add_negated
