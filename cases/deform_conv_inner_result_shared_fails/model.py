from tidl_regress.graphs import only_reader
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.convolution import spelt_out_deform_conv

TWIN = {"reader": "gates"}
PARAMETERS = {"reader": ["padded", "mask", "gates", "offsets"]}


def toy(reader="padded"):
    return spelt_out_deform_conv(reader=reader)


def trigger(node, config):
    return not all(map(only_reader, deform_conv(node)[:2]))


rewrite = fence_inputs
