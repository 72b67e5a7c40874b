from tidl_regress.graphs.nodes import label
from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.patterns import is_fused


def trigger(node, config):
    options = config.options
    is_denied = node.op_type in options.denied_types or label(node) in options.listed("deny_list:layer_name")
    return is_denied and is_fused(Layer(node, Setup(config.target, options)))
