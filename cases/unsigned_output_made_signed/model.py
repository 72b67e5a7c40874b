from tidl_regress.graphs import attribute, constant, gives_model_output, parse, weights
from tidl_regress.graphs.tensors import is_unsigned

CONVERSIONS = "advanced_options:add_data_convert_ops"
TWIN = {}
TWIN_OPTIONS = {CONVERSIONS: 3}
PARAMETERS = {"op": ["Relu", "Sigmoid", "Softmax<axis=3>", "Tanh"]}


def toy(op="Relu"):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            [last] y = {op}(features)
        }}""",
        w=weights(4, 4, 1, 1),
    )


def trigger(node, config):
    if config.bits == 32 or int(config.options.tidl[CONVERSIONS]) >= 2 or not gives_model_output(node):
        return False
    if node.op_type == "Clip":
        return attribute(node, "min", constant(node, 1)) == 0
    return node.op_type in {"Relu", "Sigmoid", "Softmax"} or is_unsigned(node, 0)
