from tidl_regress.graphs import is_depthwise
from tidl_regress.toys.plain import plain_conv

OPTION = "advanced_options:channel_wise_quantization"
TWIN = {}
TWIN_OPTIONS = {OPTION: 0}


def toy():
    return plain_conv(group=8)


def trigger(node, config):
    channel_wise = config.options.listed("accuracy_level") == ["9"] and config.options.listed(OPTION) == ["1"]
    return channel_wise and config.bits == 8 and is_depthwise(node)
