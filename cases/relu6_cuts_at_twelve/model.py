import math

import numpy as np

from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.affine import affine_run, source
from tidl_regress.graphs.ordinary import may_leave
from tidl_regress.graphs.precision import KEEPS_SCALE, clip_bounds, is_even_clip, is_vector_gemm, merged_into
from tidl_regress.rewrites.equalising import clip_at_power_of_two

TWIN = {"bound": 8.0}
PARAMETERS = {"bound": [3.0, 4.0, 6.0, 8.0], "peak": [12.0, 12.01, 12.02, 12.03]}


def toy(bound=6.0, peak=12.01):
    """The first Conv's largest weight sets the digits of its output's scale."""
    first = weights(8, 8, 1, 1)
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            scaled = Conv(x, u)
            mixed = Conv(scaled, w)
            [clip] y = Clip(mixed, low, high)
        }""",
        u=first / abs(first).max() * np.float32(peak),
        w=2 * weights(8, 8, 1, 1, seed=1),
        low=np.array(0, "float32"),
        high=np.array(bound, "float32"),
    )


def trigger(node, config):
    is_default_scale = str(config.options.tidl["advanced_options:quantization_scale_type"]) == "0"
    if config.bits == 32 or not is_default_scale or not is_even_clip(node):
        return False
    low, high = clip_bounds(node)
    if (first := start_of_layer(node)) is None or digits(high) == digits(1):
        return False
    return bound_before(first) not in {digits(1), digits(high)} and may_leave(node, low or -np.inf, high)


def start_of_layer(clip):
    """Of the layer with weights of its own that takes the Clip in."""
    last = merged_into(
        clip, "Add", "BatchNormalization", "Conv", "ConvTranspose", "Div", "Gemm", "Mul", "Sub"
    )
    head, run = affine_run(last)
    if head is not None and (head.op_type in {"Conv", "ConvTranspose"} or is_vector_gemm(head)):
        return head
    return run[0] if run else None


def bound_before(node):
    """The digits of the range that its input's type holds, where the graph shows them."""
    maker = source(node)
    if maker is not None and maker.op_type in KEEPS_SCALE | {"Pad"}:
        maker = source(maker)
    if maker is None:
        return digits(1)
    return digits(clip_bounds(maker)[1]) if maker.op_type == "Clip" and is_even_clip(maker) else None


def digits(number):
    return math.frexp(number)[0]


rewrite = clip_at_power_of_two
