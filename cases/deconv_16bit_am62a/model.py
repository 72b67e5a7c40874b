from tidl_regress.offload import refused_by
from tidl_regress.toys.convolution import deconv

TWIN = {}
TWIN_OPTIONS = {"tensor_bits": 8}

toy = deconv


trigger = refused_by("deconv_16_bit")
