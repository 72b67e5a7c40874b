from tidl_regress.toys.plain import plain_conv, reads_model_input

TWIN = {}
TWIN_OPTIONS = {"ti_internal_nc_flag": 1601, "advanced_options:add_data_convert_ops": 3}

toy = plain_conv


def trigger(node, config):
    converts = config.options.listed("advanced_options:add_data_convert_ops") != ["0"]
    has_either = converts or "ti_internal_nc_flag" in config.options.tidl
    return config.bits == 8 and not has_either and reads_model_input(node)
