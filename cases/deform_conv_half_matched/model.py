from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.fusions import deform_conv, deform_grid
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.convolution import spelt_out_deform_conv

TWIN = {"reader": "gates"}
PARAMETERS = {"reader": ["stacked", "masked", "gates"]}


def toy(reader="stacked"):
    return spelt_out_deform_conv(reader=reader)


def trigger(node, config):
    slices = [each for each in deform_grid(node) if each.op_type == "Slice"]
    return any(operand(each, "steps", 4) not in {(), (1,)} for each in slices) and not deform_conv(node)


rewrite = fence_inputs
