from tidl_regress.graphs import constant_types, parse, weights
from tidl_regress.rewrites.whole_graph import widen_float16

TWIN = {"half": False}


def toy(half=True):
    w = (weights(4, 4, 1, 1) * 8).round().astype("float16") / 8
    if not half:
        return parse(
            "toy (float[1,4,8,8] x) => (y) { [conv] y = Conv<kernel_shape=[1,1]>(x, w) }",
            w=w.astype("float32"),
        )
    return parse(
        """toy (float[1,4,8,8] x) => (y) {
            narrow = Cast<to=10>(x)
            [conv] features = Conv<kernel_shape=[1,1]>(narrow, w)
            y = Cast<to=1>(features)
        }""",
        w=w,
    )


def inputs(rng, **params):
    # Multiples of 1/8, like the weights, so that float16 holds every sum exactly.
    return {"x": rng.randint(-8, 9, (1, 4, 8, 8)).astype("float32") / 8}


def trigger(node, config):
    return "FLOAT16" in constant_types(node)


rewrite = widen_float16
