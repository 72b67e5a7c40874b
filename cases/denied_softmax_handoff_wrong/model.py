from tidl_regress.graphs import comes_from, parse

TWIN = {}
TWIN_OPTIONS = {"deny_list:layer_type": ""}


def toy():
    return parse(
        """toy (float[1,2,32,8] q, float[1,2,8,32] k, float[1,2,32,32] v) => (y) {
            [match] scores = MatMul(q, k)
            [softmax] attention = Softmax<axis=3>(scores)
            [mix] y = MatMul(attention, v)
        }"""
    )


def inputs(rng):
    # Features that differ in level, so that averaging over the tokens leaves more than noise.
    levels = rng.permutation(32) / 20 - 0.775
    return {"v": (levels + rng.uniform(-0.2, 0.2, (1, 2, 32, 32))).astype("float32")}


def trigger(node, config):
    return "Softmax" in config.options.denied_types and comes_from(node, "Softmax")
