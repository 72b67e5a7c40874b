from tidl_regress.graphs import parse, producer, weights
from tidl_regress.graphs.precision import is_symmetric, small_constant

TWIN = {"gain": 2.0}
PARAMETERS = {"gain": [0.1, 0.2, 0.4, 2.0]}


def toy(gain=0.2):
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            logits = Conv<kernel_shape=[1,1]>(x, w)
            [gate] y = Sigmoid(logits)
        }""",
        w=weights(8, 8, 1, 1) * gain,
    )


def trigger(node, config):
    conv = producer(node, op_type="Conv") if config.soc.name == "am62a" and config.bits == 8 else None
    taps = small_constant(conv, 1) if conv and is_symmetric(config) else None
    return taps is not None and abs(taps).reshape(len(taps), -1).sum(axis=1).max() < 1
