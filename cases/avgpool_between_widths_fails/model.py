from tidl_regress.graphs import input_shape, parse, weights, window
from tidl_regress.graphs.precision import changes_width, reads_unsigned

TWIN = {}
TWIN_OPTIONS = {"advanced_options:output_feature_16bit_names_list": "features,pooled"}
PARAMETERS = {"pool": ["AveragePool", "MaxPool"]}


def toy(pool="AveragePool"):
    return parse(
        f"""toy (float[1,8,16,16] x) => (y) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            pooled = {pool}<kernel_shape=[2,2], strides=[2,2]>(features)
            y = Conv<kernel_shape=[1,1]>(pooled, w)
        }}""",
        w=weights(8, 8, 1, 1),
    )


def trigger(node, config):
    is_global = window(node).kernel == input_shape(node)[2:]
    return changes_width(node, config) and not is_global and not reads_unsigned(node)
