"""A Pad before a MaxPool, which ONNX Runtime's optimiser folds into one node."""

import onnx

from tidl_regress.graphs.build import ints, parse


def pad_then_maxpool(pad: int = 1, kernel: int = 2, mode: str = "constant") -> onnx.ModelProto:
    return parse(
        f"""toy (float[1,2,4,4] x) => (y) {{
            [pad] padded = Pad<mode="{mode}">(x, pads)
            [pool] y = MaxPool<kernel_shape=[{kernel},{kernel}], strides=[2,2], pads=[0,0,0,0]>(padded)
        }}""",
        pads=ints(0, 0, pad, pad, 0, 0, pad, pad),
    )
