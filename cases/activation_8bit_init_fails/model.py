from tidl_regress.toys.convolution import conv_then

TWIN = {"activation": "Relu"}
PARAMETERS = {"activation": ["SiLU", "Sigmoid", "LeakyRelu", "Exp"]}

toy = conv_then


def trigger(node, config):
    return config.soc.name == "am62a" and config.bits == 8
