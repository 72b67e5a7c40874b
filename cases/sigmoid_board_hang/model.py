from tidl_regress.toys.convolution import conv_then

TWIN = {"activation": "Relu"}

toy = conv_then


def trigger(node, config):
    return config.soc.name == "am68pa"
