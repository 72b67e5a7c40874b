from tidl_regress.rewrites.arithmetic import spell_out_activation
from tidl_regress.toys.convolution import conv_then

TWIN = {"activation": "Relu"}

toy = conv_then


def trigger(node, config):
    return True


rewrite = spell_out_activation
