from tidl_regress.offload import refused_by
from tidl_regress.toys.quantised import PREQUANTISED, qdq_conv

TWIN = {}
TWIN_OPTIONS = {PREQUANTISED: 1}

toy = qdq_conv
trigger = refused_by("prequantized_only")
