from tidl_regress.graphs import floats, parse
from tidl_regress.offload import refused_by

TWIN = {"low": -6}


def toy(low=0):
    return parse(
        """toy (float[1,2,8,16] a, float[1,2,16,8] b) => (y) {
            product = MatMul(a, b)
            y = Clip(product, low, high)
        }""",
        low=floats(low).reshape(()),
        high=floats(6).reshape(()),
    )


trigger = refused_by("matmul_unsigned_output")
