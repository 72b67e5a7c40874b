"""The rewrites that avoid the importer's merges, on geometry that the toys do not have."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.scan.test_rewrites import OPSETS, few, pair, rewritten
from tidl_regress.graphs import floats, ints, weights
from tidl_regress.rewrites import fences, padding, respelling

SIDES = st.lists(st.integers(0, 3), min_size=4, max_size=4)
SHAPES = st.sampled_from([[], [1], [3], [2, 3], [2, 1, 1]])


@few
@given(
    st.sampled_from([padding.absorb_pad, padding.pad_apart, padding.pad_evenly_then_slice]),
    SIDES,
    SIDES,
    st.integers(1, 2),
)
def test_moving_the_pads_of_a_conv(rewrite, added, own, stride):
    nodes = f"padded = Pad(x, p) y = Conv<pads={own}, strides={[stride] * 2}, dilations=[2,1]>(padded, w)"
    rewritten(rewrite, [1, 2, 6, 7], nodes, p=ints(0, 0, *added[:2], 0, 0, *added[2:]), w=weights(2, 2, 3, 3))


@few
@given(pair(-2, 1), pair(-2, 1))
def test_crop_by_slice(starts, ends):
    rewritten(padding.crop_by_slice, [2, 6, 7], "y = Pad(x, p)", p=ints(0, *starts, 0, *ends))


@few
@given(SIDES, pair(0, 1))
def test_deconv_then_slice(pads, extra):
    node = f"y = ConvTranspose<strides=[2,2], pads={pads}, output_padding={extra}>(x, w)"
    rewritten(padding.deconv_then_slice, [1, 2, 4, 5], node, w=weights(2, 3, 3, 3))


@few
@given(
    SHAPES, st.sampled_from([("Sub", respelling.negate_then_add), ("Div", respelling.multiply_by_inverse)])
)
def test_a_constant_as_first_operand(shape, way):
    nodes = f"positive = Exp(x) y = {way[0]}(c, positive)"
    rewritten(way[1], [2, 2, 3], nodes, c=np.full(shape, 1.5, np.float32))


@few
@given(pair(1, 5), pair(1, 9), st.sampled_from(["half_pixel", "pytorch_half_pixel", "asymmetric"]))
def test_resize_by_matmul(plane, scales, mode):
    node = f'y = Resize<mode="linear", coordinate_transformation_mode="{mode}">(x, roi, s)'
    rewritten(respelling.resize_by_matmul, [1, 2, *plane], node, roi=floats(), s=floats(1, 1, *scales))


@few
@given(st.integers(-5, 2), st.integers(-3, 1), st.integers(3, 9))
def test_cut_as_rows(axis, start, end):
    bounds = {"s": ints(start), "e": ints(end), "a": ints(axis)}
    rewritten(respelling.cut_as_rows, [3, 3, 3, 3, 3], "y = Slice(x, s, e, a)", **bounds)


@few
@given(st.permutations(range(4)), st.permutations(range(4)))
def test_compose_transposes(first, second):
    nodes = f"turned = Transpose<perm={first}>(x) y = Transpose<perm={second}>(turned)"
    rewritten(respelling.compose_transposes, [2, 3, 4, 5], nodes)


@few
@given(st.sampled_from(["Tanh", "Transpose<perm=[0,2,1]>"]), st.sampled_from(["x, b", "b, x"]))
def test_swap_factors(second, factors):
    nodes = f"b = {second}(x) product = MatMul({factors}) y = Transpose<perm=[0,2,1]>(product)"
    rewritten(respelling.swap_factors, [2, 3, 3], nodes)


@few
@given(pair(1, 3), st.integers(1, 3))
def test_widen_thin_matrices(matrix, rows):
    rewritten(
        respelling.widen_thin_matrices, [2, 4, rows, matrix[0]], "y = MatMul(x, w)", w=weights(4, *matrix)
    )


@few
@given(
    OPSETS,
    st.sampled_from([fences.fence_inputs, fences.fence_output, fences.as_reshape]),
    st.sampled_from(["Mul(x, x)", "Mul(one, x)", "Flatten<axis=2>(x)", "Squeeze(x)"]),
)
def test_fences(opset, rewrite, node):
    rewritten(rewrite, [1, 2, 3], f"y = {node}", opset, one=floats(1))


@few
@given(
    st.sampled_from(
        [
            (respelling.flatten_scalar, [1, 2, 3], "Max(w, x)", weights(1, 1, 1)),
            (respelling.add_zero_bias, [1, 2, 4, 4], "Conv<strides=[4,4]>(x, w)", weights(3, 2, 4, 4)),
            (respelling.column_by_transpose, [1, 5, 1], "MatMul(x, w)", weights(1, 3)),
            (respelling.untranspose_weights, [2, 3], "Gemm<transB=1, alpha=2.0>(x, w)", weights(4, 3)),
        ]
    )
)
def test_other_operands(example):
    rewrite, shape, node, w = example
    rewritten(rewrite, shape, f"y = {node}", w=w)
