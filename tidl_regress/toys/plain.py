"""For cases that lie in a compile option or in the file, where any healthy graph will do."""

import onnx

from tidl_regress.graphs.build import parse, weights
from tidl_regress.graphs.nodes import Node, variable_inputs


def plain_conv(batch: int = 1, group: int = 1, opset: int = 11) -> onnx.ModelProto:
    """One 3x3 convolution, which every release offloads."""
    return parse(
        f"""toy (float[{batch},8,32,32] x) => (y) {{
            [conv] y = Conv<group={group}, kernel_shape=[3,3], pads=[1,1,1,1]>(x, w)
        }}""",
        opset=opset,
        w=weights(8, 8 // group, 3, 3),
    )


def reads_model_input(node: Node) -> bool:
    """Where the cause is the whole model's, the first nodes stand for it."""
    return any(value.is_graph_input() for value in variable_inputs(node))
