from tidl_regress.toys.convolution import deform_conv

TWIN = {"masked": True}
PARAMETERS = {"masked": [False, True]}


def toy(masked=False):
    return deform_conv(1, whole_offsets=True, masked=masked)


def trigger(node, config):
    return len(node.inputs) < 5


def symptom(node, config):
    return None if config.bits == 32 else "compile-error"
