from tidl_regress.offload import stays_on_arm


def trigger(node, config):
    readers = [use.node for value in node.outputs if value.is_graph_output() for use in value.uses()]
    return any(stays_on_arm(reader, config) for reader in readers) and not stays_on_arm(node, config)
