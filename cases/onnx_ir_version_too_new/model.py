from onnx.helper import find_min_ir_version_for, make_opsetid

from tidl_regress.graphs import opset_of
from tidl_regress.toys.plain import plain_conv, reads_model_input

TWIN = {"opset": 11}


def toy(opset=24):
    return plain_conv(opset=opset)


def trigger(node, config):
    if not reads_model_input(node):
        return False
    needed = find_min_ir_version_for([make_opsetid("", opset_of(node))], ignore_unknown=True)
    return needed > config.release.max_ir
