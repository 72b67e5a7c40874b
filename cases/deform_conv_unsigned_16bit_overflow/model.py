from tidl_regress.graphs import consumers
from tidl_regress.graphs.fusions import deform_conv
from tidl_regress.graphs.precision import reads_positive_input, reads_unsigned
from tidl_regress.offload import apart_from
from tidl_regress.rewrites.fixed_point import sign_input
from tidl_regress.toys.convolution import spelt_out_deform_conv

TWIN = {"active": False}
PARAMETERS = {"active": [True, False]}


def toy(active=True):
    return spelt_out_deform_conv(active=active)


def trigger(node, config):
    if config.bits != 16 or not any(map(deform_conv, consumers(node, "GridSample"))):
        return False
    return reads_unsigned(node) or reads_positive_input(node, 0, config, apart_from(node, config))


rewrite = sign_input
