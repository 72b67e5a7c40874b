from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.precision import changes_width

OPTION = "advanced_options:output_feature_16bit_names_list"
TWIN = {}
TWIN_OPTIONS = {OPTION: "features,y"}
PARAMETERS = {"op": ["Abs", "Exp", "Sin", "Tanh"]}


def toy(op="Abs"):
    return parse(
        f"""toy (float[1,8,8,8] x) => (y) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            y = {op}(features)
        }}""",
        w=weights(8, 8, 1, 1),
    )


def trigger(node, config):
    return changes_width(node, config)
