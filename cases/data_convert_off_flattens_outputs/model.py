from tidl_regress.graphs import gives_model_output
from tidl_regress.toys.plain import plain_conv

OPTION = "advanced_options:add_data_convert_ops"
TWIN = {}
TWIN_OPTIONS = {OPTION: 3}

toy = plain_conv


def trigger(node, config):
    return config.options.listed(OPTION) in (["0"], ["1"]) and gives_model_output(node)
