from tidl_regress.graphs import gives_model_output, input_shape, parse, weights, window
from tidl_regress.graphs.precision import is_listed, reads_unsigned

TWIN = {}
TWIN_OPTIONS = {"advanced_options:params_16bit_names_list": "features"}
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
    is_narrow = not gives_model_output(node) and not is_listed(node, config, "output_feature")
    is_global = window(node).kernel == input_shape(node)[2:]
    return is_listed(node, config, "params") and is_narrow and not is_global and not reads_unsigned(node)
