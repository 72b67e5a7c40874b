from tidl_regress.toys.plain import reads_model_input


def trigger(node, config):
    return config.options.listed("max_num_subgraphs") != ["16"] and reads_model_input(node)
