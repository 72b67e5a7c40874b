from tidl_regress.offload import refused_by
from tidl_regress.rewrites.arithmetic import spell_out_activation
from tidl_regress.toys.convolution import conv_then

TWIN = {"activation": "Relu"}

toy = conv_then


trigger = refused_by("operator_type", "table_lookup", as_in="8.2")
rewrite = spell_out_activation
