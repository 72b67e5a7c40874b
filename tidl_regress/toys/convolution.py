"""One-layer convolution toys, whose geometry is the cause."""

import onnx

from tidl_regress.graphs.build import floats, parse, weights

Sides = int | list[int]


def conv(
    kernel: int = 3, stride: Sides = 1, pad: int = 0, dilation: int = 1, size: int = 12, batch: int = 1
) -> onnx.ModelProto:
    strides = [stride] * 2 if isinstance(stride, int) else stride
    return parse(
        f"""toy (float[{batch},8,{size},{size}] x) => (y) {{
            [conv] y = Conv<
                kernel_shape={[kernel] * 2}, strides={strides}, pads={[pad] * 4}, dilations={[dilation] * 2}
            >(x, w)
        }}""",
        w=weights(8, 8, kernel, kernel),
    )


def deconv(
    kernel: int = 2, stride: int = 2, pad: int = 0, dilation: int = 1, size: int = 8, as_resize: bool = False
) -> onnx.ModelProto:
    """A ConvTranspose or, with `as_resize`, the Resize and Conv that TI recommends in its place."""
    signature = f"toy (float[1,4,{size},{size}] x) => (y)"
    if as_resize:
        return parse(
            f"""{signature} {{
                large = Resize<mode="linear">(x, roi, scales)
                [up] y = Conv<kernel_shape=[1,1]>(large, w)
            }}""",
            roi=floats(),
            scales=floats(1, 1, stride, stride),
            w=weights(4, 4, 1, 1),
        )
    return parse(
        f"""{signature} {{
            [up] y = ConvTranspose<
                kernel_shape={[kernel] * 2}, strides={[stride] * 2}, pads={[pad] * 4},
                dilations={[dilation] * 2}
            >(x, w)
        }}""",
        w=weights(4, 4, kernel, kernel),
    )


def conv_then(activation: str = "Sigmoid") -> onnx.ModelProto:
    """A convolution and an activation: SiLU, or an operator of one input."""
    if activation == "SiLU":
        tail = "[act] gate = Sigmoid(features) y = Mul(features, gate)"
    else:
        tail = f"[act] y = {activation}(features)"
    return parse(
        f"toy (float[1,8,8,8] x) => (y) {{ features = Conv<kernel_shape=[1,1]>(x, w) {tail} }}",
        w=weights(8, 8, 1, 1),
    )


def deform_conv(channels: int, *, whole_offsets: bool, masked: bool = True) -> onnx.ModelProto:
    """A 3x3 DeformConv. Each of its three defects is avoided by one of the parameters."""
    mask = ", float[1,9,8,8] mask" * masked
    return parse(
        f"""toy (float[1,{channels},8,8] x, float[1,18,8,8] steps{mask}) => (y) {{
            offsets = {"Floor" if whole_offsets else "Abs"}(steps)
            [deform] y = DeformConv<kernel_shape=[3,3], pads=[1,1,1,1]>(x, w, offsets, b{", mask" * masked})
        }}""",
        opset=19,
        w=weights(4, channels, 3, 3),
        b=weights(4) / 100,
    )
