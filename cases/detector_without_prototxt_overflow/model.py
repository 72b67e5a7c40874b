from tidl_regress.toys.plain import plain_conv, reads_model_input

TWIN = {}
TWIN_OPTIONS = {"model_type": "", "object_detection:meta_arch_type": -1}

toy = plain_conv


def trigger(node, config):
    listed = config.options.listed
    is_yolo = listed("object_detection:meta_arch_type") == ["6"]
    return is_yolo and not listed("object_detection:meta_layers_names_list") and reads_model_input(node)
