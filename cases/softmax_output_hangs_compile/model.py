from tidl_regress.graphs import gives_model_output, input_shape, parse

TWIN = {}
TWIN_OPTIONS = {"advanced_options:add_data_convert_ops": 3}
PARAMETERS = {"classes": [8, 32]}


def toy(classes=32):
    return parse(f"toy (float[1,{classes}] x) => (y) {{ [softmax] y = Softmax<axis=1>(x) }}")


def trigger(node, config):
    converts = int(config.options.tidl["advanced_options:add_data_convert_ops"]) & 2
    is_vector = sum(size > 1 for size in input_shape(node)) == 1
    return config.bits == 8 and not converts and is_vector and gives_model_output(node)
