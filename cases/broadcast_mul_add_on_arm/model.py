from tidl_regress.graphs import input_shape, parse
from tidl_regress.offload import refused_by
from tidl_regress.rewrites.pooling import resize_before_broadcast

TWIN = {"side": 8}


def toy(op="Mul", side=1):
    return parse(
        f"toy (float[1,16,8,8] x, float[1,16,{side},{side}] gate) => (y) {{ [mix] y = {op}(x, gate) }}"
    )


def has_two_shapes(node):
    first, second = input_shape(node, 0), input_shape(node, 1)
    return first and second and first != second


trigger = refused_by("variable_broadcast", where=has_two_shapes)
rewrite = resize_before_broadcast
