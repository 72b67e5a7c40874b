import numpy as np

from tidl_regress.graphs import constant_layout, parse, weights
from tidl_regress.graphs.precision import is_asymmetric, needs_no_zero_point
from tidl_regress.offload import apart_from

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 0}
PARAMETERS = {"size": [4, 8]}


def toy(size=8):
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            [sample] warped = GridSample<mode="bilinear", padding_mode="zeros", align_corners=1>(x, grid)
            y = Conv<kernel_shape=[1,1]>(warped, w)
        }""",
        opset=16,
        grid=np.random.RandomState(0).choice([-1, 1], (1, size, size, 2)).astype("float32"),
        w=weights(8, 8, 1, 1),
    )


def trigger(node, config):
    if not is_asymmetric(config) or constant_layout(node, 1) is None:
        return False
    return not needs_no_zero_point(node, config.bits, apart_from(node, config))
