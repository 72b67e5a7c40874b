import math

from tidl_regress.graphs import floats, input_shape, parse

TWIN = {"size": 256}
PARAMETERS = {"size": [128, 256, 384, 448, 512]}


def toy(size=448):
    return parse(
        f"toy (float[1,1,{size},{size}] x) => (y) {{ [norm] y = InstanceNormalization(x, scale, bias) }}",
        scale=floats(1),
        bias=floats(0),
    )


def trigger(node, config):
    # Below this count, not even values that are all at the end of their range overflow.
    return config.bits == 16 and math.prod(input_shape(node)[2:]) > 92_681
