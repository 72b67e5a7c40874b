from tidl_regress.graphs import attribute
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.convolution import spelt_out_deform_conv

TWIN = {"corners": 1}
PARAMETERS = {"corners": [0, 1], "x_first": [False, True]}


def toy(corners=0, x_first=False):
    return spelt_out_deform_conv(corners=corners, x_first=x_first)


def trigger(node, config):
    if not (nodes := deform_conv(node)):
        return False
    starts = [operand(each, "starts", 1) for each in nodes if each.op_type == "Slice"]
    sample = next(each for each in nodes if each.op_type == "GridSample")
    return not attribute(sample, "align_corners") or starts == [(0,), (1,)]


rewrite = fence_inputs
