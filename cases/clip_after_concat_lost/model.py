import numpy as np

from tidl_regress.graphs import parse
from tidl_regress.graphs.precision import KEEPS_SCALE, is_asymmetric, merged_into, upstream
from tidl_regress.rewrites.fixed_point import clip_by_comparing

TWIN = {}
TWIN_OPTIONS = {"advanced_options:quantization_scale_type": 0}
PARAMETERS = {"high": [0.25, 0.35, 0.5]}


def toy(high=0.35):
    return parse(
        """toy (float[1,8,8,8] x) => (y) {
            active = Relu(x)
            joined = Concat<axis=1>(active, active)
            [clip] y = Clip(joined, low, high)
        }""",
        low=np.array(0, "float32"),
        high=np.array(high, "float32"),
    )


def scale_owner(concat, index):
    """The tensor whose scale this input has."""
    value = concat.inputs[index]
    for maker in upstream(concat, index):
        if maker.op_type not in KEEPS_SCALE:
            break
        value = maker.inputs[0]
    return value


def trigger(node, config):
    concat = merged_into(node, "Concat") if is_asymmetric(config) else None
    return concat is not None and len({scale_owner(concat, i) for i in range(len(concat.inputs))}) == 1


rewrite = clip_by_comparing
