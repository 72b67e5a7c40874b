from tidl_regress.graphs import input_shape
from tidl_regress.toys.plain import plain_conv, reads_model_input

TWIN = {"batch": 4}
PARAMETERS = {"batch": range(1, 9)}


def toy(batch=3):
    return plain_conv(batch=batch)


def trigger(node, config):
    if config.options.listed("advanced_options:inference_mode") != ["1"] or not reads_model_input(node):
        return False
    cores, shape = str(config.options.tidl.get("advanced_options:num_cores", 1)), input_shape(node)
    return cores in {"2", "3", "4"} and len(shape) >= 4 and shape[0] % int(cores) != 0
