import numpy as np

from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.channel_ranges import ConvPair
from tidl_regress.rewrites.equalising import equalise_channels

TWIN = {"spread": 4}
PARAMETERS = {"spread": [4, 100, 1000, 20000], "activation": ["Relu", "HardSwish"]}

NOTICED = 32
"""The factor by which equal ranges would lessen the noise."""


def toy(spread=20000, activation="Relu"):
    gains = np.geomspace(1, spread, 8, dtype="float32").reshape(8, 1, 1, 1)
    return parse(
        f"""toy (float[1,8,16,16] x) => (y) {{
            mixed = Conv(x, w)
            active = {activation}(mixed)
            [spatial] y = Conv<group=8, kernel_shape=[3,3], pads=[1,1,1,1]>(active, d)
        }}""",
        opset=14 if activation == "HardSwish" else 11,
        w=weights(8, 8, 1, 1) / gains,
        d=weights(8, 1, 3, 3) * gains / 100,
    )


def trigger(node, config):
    pair = ConvPair.ending_in(node) if config.bits == 16 else None
    return pair is not None and pair.needless_noise > NOTICED


rewrite = equalise_channels
