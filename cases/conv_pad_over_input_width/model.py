from tidl_regress.offload import refused_by
from tidl_regress.rewrites.convolutions import drop_idle_taps
from tidl_regress.toys.convolution import conv

TWIN = {"pad": 8}
PARAMETERS = {"pad": range(1, 19)}


def toy(pad=9):
    return conv(pad=pad, dilation=pad, size=8)


trigger = refused_by("conv_pad_over_width")
rewrite = drop_idle_taps
