from tidl_regress.graphs import fusions
from tidl_regress.graphs.nodes import input_value
from tidl_regress.toys.convolution import deform_conv

TWIN = {"masked": True}
PARAMETERS = {"masked": [False, True]}


def toy(masked=False):
    return deform_conv(1, whole_offsets=True, masked=masked)


def trigger(node, config):
    if node.op_type == "GridSample":
        return any(input_value(conv, 2) is None for conv in fusions.deform_conv(node)[-1:])
    return len(node.inputs) < 5


def symptom(node, config):
    return None if config.bits == 32 else "compile-error"
