from tidl_regress.graphs import gives_model_output, parse, weights
from tidl_regress.graphs.precision import combines_tensors, is_listed

TWIN = {"op": "Add"}
PARAMETERS = {"op": ["Mul", "Add"]}


def toy(op="Mul"):
    return parse(
        f"""toy (float[1,8,8,8] a, float[1,8,8,8] b) => (y) {{
            joined = {op}(a, b)
            y = Conv<kernel_shape=[1,1]>(joined, w)
        }}""",
        w=weights(8, 8, 1, 1),
    )


def trigger(node, config):
    if not is_listed(node, config, "params") or gives_model_output(node) or not combines_tensors(node):
        return False
    return not any(is_listed(each, config, "output_feature") for each in (node, *node.predecessors()))
