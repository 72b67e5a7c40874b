"""Shapes that a graph computes as it runs, as TensorFlow's converter writes them."""

import numpy as np
import onnx

from tidl_regress.graphs.build import ints, parse, weights
from tidl_regress.graphs.nodes import Node, producer

_ARITHMETIC = frozenset(
    ["Add", "Cast", "Concat", "Div", "Gather", "Mul", "Slice", "Squeeze", "Sub", "Unsqueeze"]
)


def keras_reshape(folded: bool = False) -> onnx.ModelProto:
    """A convolution, then a Reshape that keeps the batch size by reading it from its input's shape."""
    arithmetic = """
        nchw = Shape(features)
        nhwc = Gather(nchw, order)
        narrow = Cast<to=6>(nhwc)
        batch = Slice(narrow, zero, one, zero)
        sizes = Concat<axis=0>(batch, rest)
        shape = Cast<to=7>(sizes)"""
    operands = {
        "order": ints(0, 2, 3, 1),
        "zero": ints(0),
        "one": ints(1),
        "rest": np.array([8, 32], np.int32),
    }
    return parse(
        f"""toy (float[1,4,8,8] x) => (float[1,8,32] y) {{
            features = Conv<kernel_shape=[1,1]>(x, w)
            channels_last = Transpose<perm=[0,2,3,1]>(features)
            {"" if folded else arithmetic}
            [reshape] y = Reshape(channels_last, shape)
        }}""",
        opset=11,
        w=weights(4, 4, 1, 1),
        **({"shape": ints(1, 8, 32)} if folded else operands),
    )


def is_computed_from_shape(node: Node, index: int, depth: int = 8) -> bool:
    """Whether an input comes from a Shape node, through a few steps of arithmetic."""
    source = producer(node, index)
    if source is None or source.op_type not in _ARITHMETIC:
        return source is not None and source.op_type == "Shape"
    return depth > 0 and any(is_computed_from_shape(source, i, depth - 1) for i in range(len(source.inputs)))
