from tidl_regress.offload import apart_from


def trigger(node, config):
    readers = [use.node for value in node.outputs if value.is_graph_output() for use in value.uses()]
    return any(map(apart_from(node, config), readers))
