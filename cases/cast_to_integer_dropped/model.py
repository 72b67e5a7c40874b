from tidl_regress.graphs import consumers, gives_model_output, parse
from tidl_regress.outcome import Flow

TWIN = {"to": 1}
PARAMETERS = {"to": [1, 3, 6, 7]}


def toy(to=7):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            [cast] whole = Cast<to={to}>(x)
            turned = Transpose<perm=[0,1,3,2]>(whole)
            y = Cast<to=1>(turned)
        }}"""
    )


def inputs(rng, **params):
    return {"x": rng.uniform(-2, 2, (1, 4, 8, 8)).astype("float32")}


def trigger(node, config):
    before, after = node.inputs[0].dtype, node.outputs[0].dtype
    if not (before and after and before.is_floating_point() and after.is_integer()):
        return False
    is_accepted = config.options.flow is Flow.TIDLRT or node.inputs[0].is_graph_input()
    if gives_model_output(node):
        return after.name == "INT32" or bool(consumers(node))
    return is_accepted and bool(consumers(node))
