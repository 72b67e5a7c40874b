from tidl_regress.graphs import producer
from tidl_regress.toys.convolution import deform_conv

TWIN = {"whole_offsets": True}
PARAMETERS = {"whole_offsets": [False, True]}


def toy(whole_offsets=False):
    return deform_conv(1, whole_offsets=whole_offsets)


def trigger(node, config):
    maker = producer(node, 2)
    return maker is None or maker.op_type not in {"Ceil", "Floor", "Round"}
