from tidl_regress.toys.plain import plain_conv, reads_model_input

TWIN = {}
TWIN_OPTIONS = {"tensor_bits": 8}

toy = plain_conv


def trigger(node, config):
    return config.bits == 16 and config.soc.name == "am62a" and reads_model_input(node)
