from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.tensors import reads_dynamic_input
from tidl_regress.offload import refused_by

TWIN = {"batch": 1}


def toy(batch="N"):
    return parse(
        f"toy (float[{batch},4,8,8] x) => (y) {{ [conv] y = Conv<kernel_shape=[1,1]>(x, w) }}",
        w=weights(4, 4, 1, 1),
    )


trigger = refused_by("unknown_shape", where=reads_dynamic_input)
