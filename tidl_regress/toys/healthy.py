"""Ordinary blocks that TIDL gets right. A trigger that fires on one of them is not exact."""

from functools import cache

import numpy as np
import onnx

from tidl_regress.compare import Array
from tidl_regress.graphs.build import floats, parse, weights

HEALTHY_ON = "11_02_04_00"
"""They were observed to be offloaded whole and right on a source build of this release, for am68a."""

_SAME = "kernel_shape=[3,3], pads=[1,1,1,1]"
_BODIES = {
    "conv block": f"""
        conv = Conv<{_SAME}>(x, w3, bias) normal = BatchNormalization(conv, gain, bias, bias, gain)
        y = Relu(normal)""",
    "strided stem": f"conv = Conv<{_SAME}, strides=[2,2]>(x, w3, bias) y = Relu(conv)",
    "residual block": f"""
        first = Conv<{_SAME}>(x, w3, bias) active = Relu(first) second = Conv<{_SAME}>(active, w3)
        sum = Add(second, x) y = Relu(sum)""",
    "separable block": f"""
        spatial = Conv<{_SAME}, group=8>(x, depthwise) active = Clip(spatial, zero, six)
        y = Conv<kernel_shape=[1,1]>(active, w1, bias)""",
    "pooling block": f"""
        conv = Conv<kernel_shape=[1,1]>(x, w1) peaks = MaxPool<{_SAME}, strides=[2,2]>(conv)
        y = AveragePool<kernel_shape=[2,2], strides=[2,2]>(peaks)""",
    "skip connection": """
        small = MaxPool<kernel_shape=[2,2], strides=[2,2]>(x)
        large = Resize<mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor">(
            small, roi, twice)
        joined = Concat<axis=1>(large, x) y = Conv<kernel_shape=[1,1]>(joined, merge)""",
    "classifier head": """
        active = Relu(x) mean = GlobalAveragePool(active) flat = Flatten(mean)
        scores = Gemm<transB=1>(flat, dense, bias) y = Softmax<axis=1>(scores)""",
}


@cache
def healthy_models() -> dict[str, onnx.ModelProto]:
    constants: dict[str, Array] = {
        "w1": weights(8, 8, 1, 1),
        "w3": weights(8, 8, 3, 3),
        "depthwise": weights(8, 1, 3, 3),
        "merge": weights(8, 16, 1, 1),
        "dense": weights(8, 8),
        "bias": weights(8) / 50,
        "gain": weights(8) / 10 + 1,
        "zero": np.array(0, np.float32),
        "six": np.array(6, np.float32),
        "roi": floats(),
        "twice": floats(1, 1, 2, 2),
    }

    def built(body: str) -> onnx.ModelProto:
        text = f"healthy (float[1,8,16,16] x) => (y) {{ {body} }}"
        read = {name for node in onnx.parser.parse_graph(text).node for name in node.input}
        return parse(text, opset=11, **{name: data for name, data in constants.items() if name in read})

    return {name: built(body) for name, body in _BODIES.items()}
