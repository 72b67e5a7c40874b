from tidl_regress.graphs import constant_types, parse, weights

TWIN = {"dtype": "float32"}


def toy(dtype="float64"):
    return parse(
        """toy (float[1,4,8,8] x) => (y) {
            [cast] w = Cast<to=1>(stored)
            y = Conv<kernel_shape=[1,1]>(x, w)
        }""",
        stored=weights(4, 4, 1, 1).astype(dtype),
    )


def trigger(node, config):
    return bool(constant_types(node) & {"DOUBLE", "FLOAT16", "BFLOAT16"})
