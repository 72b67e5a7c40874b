"""Small models with a node that a release refuses: by name, that release and a function that builds it."""

import numpy as np

from tidl_regress.graphs import floats, ints, parse, weights

OLD, MIDDLE, NEW = "9.2", "10.1", "11_02_04_00"


def row(sdk, body, shape="1,4,6,8", opset=17, **constants):
    return sdk, lambda: parse(f"net (float[{shape}] x) => (y) {{ {body} }}", opset=opset, **constants)


def scalar(value):
    return np.array(value, np.float32)


GELU = {"root": scalar(0.5**0.5), "one": scalar(1), "half": scalar(0.5)}
PER_CHANNEL = {"s": floats(1, 2, 3, 0.5), "b": floats(0.1, 0.2, 0, -1)}
PER_COLUMN = {"s": weights(8) + 1, "b": weights(8, seed=1)}

REFUSED = {
    "hard_swish": row(OLD, "y = HardSwish(x)"),
    "gelu": row(MIDDLE, "y = Gelu(x)", opset=20),
    "gelu_by_tanh": row(NEW, 'y = Gelu<approximate="tanh">(x)', opset=20),
    "gelu_halved_first": row(
        MIDDLE, "h = Mul(x, half) a = Mul(x, root) e = Erf(a) g = Add(e, one) y = Mul(h, g)", **GELU
    ),
    "gelu_halved_second": row(
        MIDDLE, "a = Mul(x, root) e = Erf(a) g = Add(e, one) h = Mul(half, g) y = Mul(x, h)", **GELU
    ),
    "layer_norm": row(OLD, "y = LayerNormalization<axis=-1>(x, s, b)", **PER_COLUMN),
    "layer_norm_at_opset_20": row(
        OLD, "a = LayerNormalization<axis=-1>(x, s, b) y = Gelu(a)", opset=20, **PER_COLUMN
    ),
    "hard_sigmoid_of_channels": row(OLD, "y = HardSigmoid(x)", "1,16,1,1"),
    "layer_norm_of_planes": row(NEW, "y = LayerNormalization<axis=2>(x, s)", s=weights(6, 8) + 1),
    "instance_norm": row(MIDDLE, "y = InstanceNormalization(x, s, b)", opset=13, **PER_CHANNEL),
    "nan_guard": row(
        NEW,
        "a = MatMul(x, x) p = Softmax<axis=-1>(a) n = IsNaN(p) y = Where(n, z, p)",
        "1,2,8,8",
        z=scalar(0),
    ),
    "where": row(NEW, "y = Where(m, x, z)", m=weights(6, 8) > 0, z=scalar(2)),
    "neg": row(MIDDLE, "y = Neg(x)"),
    "abs": row(OLD, "y = Abs(x)"),
    "selu": row(NEW, "y = Selu(x)"),
    "celu": row(NEW, "y = Celu<alpha=2.0>(x)"),
    "softplus": row(NEW, "y = Softplus(x)"),
    "softsign": row(MIDDLE, "y = Softsign(x)"),
    "clip_above_zero": row(NEW, "y = Clip(x, low, high)", low=scalar(0.1), high=scalar(0.7)),
    "clip_below_zero": row(MIDDLE, 'y = Clip(x, "", high)', high=scalar(-0.2)),
    "max": row(MIDDLE, "a = Sigmoid(x) y = Max(x, a)"),
    "min": row(MIDDLE, "y = Min(x, c)", c=scalar(0.3)),
    "mean_of_three": row(NEW, "a = Sigmoid(x) b = Relu(x) y = Mean(x, a, b)"),
    "sub_of_a_plane": row(MIDDLE, "y = Sub(x, c)", c=weights(6, 8)),
    "div_by_a_plane": row(MIDDLE, "y = Div(x, c)", c=weights(6, 8) + 2),
    "cube": row("10.0", "y = Pow(x, c)", c=scalar(3)),
    "add_that_makes_channels": row(NEW, "y = Add(x, c)", "1,1,6,8", c=weights(4, 1, 1)),
    "allowzero": row(MIDDLE, "a = Relu(x) y = Reshape<allowzero=1>(a, to)", to=ints(1, 4, 48)),
    "unsqueeze": row(MIDDLE, "a = Unsqueeze(x, at) y = Relu(a)", "1,4,6", at=ints(1)),
    "identity_at_the_end": row(NEW, "a = Relu(x) y = Identity(a)"),
    "cast_to_its_own_type": row(NEW, "a = Relu(x) b = Cast<to=1>(a) y = Sigmoid(b)"),
    "slice_of_two_axes": row(NEW, "y = Slice(x, s, e, a)", s=ints(1, -5), e=ints(5, 99), a=ints(2, 3)),
    "slice_with_a_step": row(NEW, "y = Slice(x, s, e, a, t)", s=ints(1), e=ints(4), a=ints(1), t=ints(2)),
    "slice_backwards": row(NEW, "y = Slice(x, s, e, a, t)", s=ints(-1), e=ints(-99), a=ints(1), t=ints(-1)),
    "gather_of_one": row(MIDDLE, "y = Gather<axis=1>(x, i)", i=np.array(-1)),
    "gather_of_every_third": row(NEW, "y = Gather<axis=3>(x, i)", "1,4,6,9", i=ints(1, 4, 7)),
    "gather_of_many": row(NEW, "y = Gather<axis=2>(x, i)", i=np.arange(40).reshape(2, 20) * 5 % 6),
    "gather_nd": row(NEW, "y = GatherND(x, i)", i=np.array([[0, 3, 1], [0, 1, -1], [0, 2, 0]])),
    "gather_alike_elements": row(
        NEW, "y = GatherElements<axis=3>(x, i)", i=np.tile(ints(1, 0, -3), (1, 4, 6, 1))
    ),
    "gather_elements": row(
        NEW, "y = GatherElements<axis=1>(x, i)", i=np.arange(96).reshape(1, 2, 6, 8) % 7 % 4
    ),
    "expand": row(MIDDLE, "y = Expand(x, to)", "1,4,1,1", to=ints(1, 4, 6, 8)),
    "tile": row(NEW, "y = Tile(x, times)", times=ints(1, 2, 1, 3)),
    "pad_of_channels": row(NEW, "y = Pad(x, p)", p=ints(0, 1, 0, 0, 0, 2, 0, 0)),
    "pad_by_reflection": row(MIDDLE, 'y = Pad<mode="reflect">(x, p)', p=ints(0, 0, 1, 2, 0, 0, 1, 2)),
    "concat_of_batches": row(NEW, "a = Relu(x) y = Concat<axis=0>(x, a)"),
    "concat_of_constants": row(NEW, "y = Concat<axis=1>(c, x, c)", c=weights(1, 2, 6, 8)),
    "depth_to_space": row(MIDDLE, 'y = DepthToSpace<blocksize=2, mode="CRD">(x)', "1,8,6,8"),
    "space_to_depth": row(MIDDLE, "y = SpaceToDepth<blocksize=2>(x)"),
    "transpose_of_five": row(MIDDLE, "y = Transpose<perm=[4,2,0,3,1]>(x)", "2,3,4,5,6"),
    "sum_over_channels": row(MIDDLE, "y = ReduceSum<keepdims=0>(x, a)", a=ints(1)),
    "mean_over_two_axes": row(NEW, "y = ReduceMean<axes=[1,2]>(x)"),
    "l2_norm": row(NEW, "y = ReduceL2<axes=[-1]>(x)"),
    "max_over_channels": row(NEW, "y = ReduceMax<axes=[1]>(x)"),
    "min_at_opset_18": row(MIDDLE, "y = ReduceMin(x, a)", "1,4,5,3", 18, a=ints(2, 3)),
    "min_by_pools": row(OLD, "y = ReduceMin<axes=[2,3]>(x)", "1,4,5,3"),
    "global_max_pool": row(NEW, "y = GlobalMaxPool(x)"),
    "argmax_of_rows": row(NEW, "y = ArgMax<axis=-1, keepdims=0>(x)"),
    "matmul_by_a_vector": row(NEW, "y = MatMul(x, v)", v=weights(8)),
    "einsum": row(NEW, 'a = Sigmoid(x) y = Einsum<equation="bchw,bdhw->bdc">(x, a)'),
    "conv_1d": row(
        NEW, "y = Conv<kernel_shape=[3], pads=[1,1], strides=[2]>(x, w)", "1,4,16", w=weights(4, 4, 3)
    ),
    "conv_7x7_stride_4": row(
        NEW,
        "y = Conv<kernel_shape=[7,7], pads=[3,3,3,3], strides=[4,4]>(x, w)",
        "1,3,18,16",
        w=weights(4, 3, 7, 7),
    ),
    "depthwise_5x1": row(
        NEW, "y = Conv<kernel_shape=[5,1], pads=[2,0,2,0], group=4>(x, w)", w=weights(4, 1, 5, 1)
    ),
    "conv_9x9": row(
        NEW, "y = Conv<kernel_shape=[9,9], pads=[4,4,4,4]>(x, w, b)", w=weights(4, 4, 9, 9), b=weights(4)
    ),
    "deconv_stride_4": row(
        NEW,
        "y = ConvTranspose<kernel_shape=[4,4], strides=[4,4], pads=[0,0,0,0], group=2>(x, w)",
        w=weights(4, 3, 4, 4),
    ),
    "average_pool_3x2": row(NEW, "y = AveragePool<kernel_shape=[3,2], strides=[3,2]>(x)"),
    "resize_by_3": row(NEW, 'y = Resize<mode="linear">(x, "", s)', s=floats(1, 1, 3, 3)),
    "cubic_resize_down": row(NEW, 'y = Resize<mode="cubic">(x, "", "", s)', s=ints(1, 4, 4, 5)),
    "resize_of_one_pixel": row(NEW, 'y = Resize<mode="linear">(x, "", "", s)', "1,4,1,1", s=ints(1, 4, 6, 6)),
}
