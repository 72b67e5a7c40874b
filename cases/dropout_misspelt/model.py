from tidl_regress.graphs import parse, weights
from tidl_regress.outcome import Flow
from tidl_regress.rewrites.whole_graph import fold_constants

TWIN = {"op": "Relu"}
PARAMETERS = {"op": ["Dropout", "Relu"]}


def toy(op="Dropout"):
    return parse(
        f"""toy (float[1,4,8,8] x) => (y) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            [drop] kept = {op}(features)
            y = Conv<kernel_shape=[1,1]>(kept, w)
        }}""",
        w=weights(4, 4, 1, 1),
    )


def trigger(node, config):
    return config.options.flow is Flow.TIDLRT


rewrite = fold_constants
