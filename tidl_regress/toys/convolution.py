"""One-layer convolution toys, whose geometry is the cause."""

import numpy as np
import onnx

from tidl_regress.graphs.build import floats, ints, parse, weights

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


def spelt_out_deform_conv(
    *, bias: bool = True, active: bool = False, reader: str = "", corners: int = 1, x_first: bool = False
) -> onnx.ModelProto:
    """DCNv2 as it is exported for TIDL to fuse. A Tanh reads the tensor that `reader` names."""
    taps, pixels = np.indices((3, 3), np.float32), np.indices((8, 8), np.float32)
    rows, columns = taps.reshape(2, 1, 9, 1, 1) + pixels.reshape(2, 1, 1, 8, 8)
    return parse(
        f"""toy (float[1,4,8,8] x) => (y{", z" * bool(reader)}) {{
            image = {"Relu" if active else "Tanh"}(x)
            offsets = Conv<kernel_shape=[3,3], pads=[1,1,1,1]>(image, offset_w)
            scores = Conv<kernel_shape=[3,3], pads=[1,1,1,1]>(image, mask_w)
            dx = Slice(offsets, {"first" if x_first else "second"}, end, second, step)
            x_moved = Add(dx, columns) x_share = Div(x_moved, size) xs = Unsqueeze(x_share, last)
            dy = Slice(offsets, {"second" if x_first else "first"}, end, second, step)
            y_moved = Add(dy, rows) y_share = Div(y_moved, size) ys = Unsqueeze(y_share, last)
            pairs = Concat<axis=-1>(xs, ys) doubled = Mul(pairs, two) centred = Sub(doubled, one)
            padded = Pad(image, pads)
            grid = Reshape(centred, grid_shape)
            [sample] samples = GridSample<mode="bilinear", padding_mode="zeros", align_corners={corners}>(
                padded, grid
            )
            gates = Sigmoid(scores) mask = Reshape(gates, mask_shape)
            masked = Mul(samples, mask) stacked = Reshape(masked, stack_shape)
            [mix] y = Conv<kernel_shape=[1,1]>(stacked, w{", b" * bias})
            {f"z = Tanh({reader})" * bool(reader)}
        }}""",
        opset=16,
        offset_w=weights(18, 4, 3, 3),
        mask_w=weights(9, 4, 3, 3),
        w=weights(4, 36, 1, 1),
        **({"b": weights(4) / 100} if bias else {}),
        rows=rows,
        columns=columns,
        **{name: np.array(value, np.float32) for name, value in {"one": 1, "two": 2, "size": 9}.items()},
        **{
            name: ints(at) for name, at in {"first": 0, "second": 1, "step": 2, "end": 18, "last": -1}.items()
        },
        pads=ints(0, 0, 1, 1, 0, 0, 1, 1),
        grid_shape=ints(1, 72, 8, 2),
        mask_shape=ints(1, 1, 72, 8),
        stack_shape=ints(1, 36, 8, 8),
    )
