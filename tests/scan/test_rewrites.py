"""The exact rewrites on geometry that the toys do not have: each declines, or computes the same."""

import numpy as np
import onnx
import onnx_ir as ir
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tidl_regress.graphs import constant, floats, ints, parse, weights, window
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.view import view
from tidl_regress.options import Config, Options
from tidl_regress.rewrites import CannotRewrite, arithmetic, convolutions, movement, pooling, whole_graph
from tidl_regress.targets import find_target

CONFIG = Config(find_target("11_00_07_00", "am62a"), Options({"tensor_bits": 16}))
SIZES, OPSETS = st.integers(8, 21), st.sampled_from([9, 11, 13, 18])
few = settings(max_examples=15)


def pair(low, high):
    return st.lists(st.integers(low, high), min_size=2, max_size=2)


def rewritten(rewrite, shape, node, opset=11, **constants):
    """The graph afterwards, once it has matched the original."""
    model = parse(f"g (float{list(shape)} x) => (y) {{ {node} }}", opset=opset, **constants)
    viewed = view(model)
    try:
        rewrite(viewed.graph[-1], CONFIG)
    except CannotRewrite:
        assert ir.serde.serialize_model(viewed) == ir.serde.serialize_model(view(model))
        assume(False)
    result, inputs = ir.serde.serialize_model(viewed), seeded_inputs(model, count=1)
    onnx.checker.check_model(result, full_check=True)
    seen, right = run_on_cpu(result, inputs)[0]["y"], run_on_cpu(model, inputs)[0]["y"]
    np.testing.assert_allclose(seen, right, atol=1e-5, strict=True)
    return viewed.graph


def assert_evenly_padded(graph):
    assert all(window(node).pads[:2] == window(node).pads[2:] for node in graph)


@few
@given(st.integers(2, 4), pair(1, 3), st.integers(1, 3), st.sampled_from(["Conv", "ConvTranspose"]))
def test_ungroup(groups, per_group, rank, op):
    rows, columns = per_group
    channels = groups * (columns if op == "Conv" else rows)
    w, b = weights(groups * rows, columns, *[2] * rank), weights(groups * (rows if op == "Conv" else columns))
    rewritten(
        convolutions.ungroup, [1, channels, *[4] * rank], f"y = {op}<group={groups}>(x, w, b)", w=w, b=b
    )


@few
@given(SIZES, pair(17, 70), st.integers(1, 2))
def test_pad_in_steps(width, sides, stride):
    left, right = sides
    node = f"y = Conv<group=2, dilations=[2,18], strides={[stride] * 2}, pads={[2, left, 2, right]}>(x, w)"
    graph = rewritten(convolutions.pad_in_steps, [1, 2, 5, width], node, w=weights(2, 1, 3, 3))
    assert max(max(window(conv).pads) for conv in graph) <= min(16, width)


@few
@given(pair(1, 6), st.sampled_from([3, 5, 7]), st.integers(1, 9), st.integers(1, 2))
def test_drop_idle_taps(plane, side, dilation, stride):
    pads = [side // 2 * dilation] * 4
    node = f"y = Conv<dilations={[dilation] * 2}, strides={[stride] * 2}, pads={pads}>(x, w)"
    rewritten(convolutions.drop_idle_taps, [1, 2, *plane], node, w=weights(2, 2, side, side))


@few
@given(
    pair(8, 13),
    st.integers(1, 3),
    st.sampled_from(["pads=[2,2,2,2]", "pads=[0,1,3,2]", 'auto_pad="SAME_LOWER"']),
)
def test_widen_even_kernel(plane, stride, pads):
    node = f"y = Conv<strides={[stride] * 2}, {pads}>(x, w)"
    assert_evenly_padded(
        rewritten(convolutions.widen_even_kernel, [1, 2, *plane], node, w=weights(2, 2, 6, 6))
    )


@few
@given(
    pair(6, 9), st.sampled_from([[1, 2], [2, 1], [3, 3], [4, 2]]), st.sampled_from(["VALID", "SAME_UPPER"])
)
def test_stride_by_pool(plane, strides, pads):
    node = f'y = Conv<strides={strides}, auto_pad="{pads}">(x, w)'
    assert_evenly_padded(rewritten(convolutions.stride_by_pool, [1, 2, *plane], node, w=weights(2, 2, 3, 3)))


@few
@given(
    st.sampled_from([(2, 2), (3, 1), (2, 3)]),
    st.sampled_from(['auto_pad="SAME_UPPER"', 'auto_pad="SAME_LOWER"', "pads=[1,1,1,1]", "pads=[0,0,0,0]"]),
    st.integers(0, 1),
)
def test_deconv_as_4x4(kernel, pads, extra):
    side, dilation = kernel
    geometry = f"dilations={[dilation] * 2}, output_padding={[extra] * 2}, {pads}"
    node = f"y = ConvTranspose<strides=[2,2], {geometry}>(x, w)"
    rewritten(convolutions.deconv_as_4x4, [1, 2, 4, 5], node, w=weights(2, 3, side, side))


@few
@given(pair(13, 18), st.integers(4, 13), st.integers(1, 2), pair(0, 3), st.integers(0, 1))
def test_chain_max_pools(plane, side, stride, pads, ceil):
    geometry = (
        f"kernel_shape={[side] * 2}, strides={[stride] * 2}, pads={pads + pads[::-1]}, ceil_mode={ceil}"
    )
    graph = rewritten(pooling.chain_max_pools, [1, 2, *plane], f"y = MaxPool<{geometry}>(x)")
    assert max(max(window(pool).kernel) for pool in graph if pool.op_type == "MaxPool") <= 3
    assert_evenly_padded(graph)


@few
@given(pair(12, 25), st.sampled_from([[4, 4], [1, 8], [6, 2], [9, 12]]))
def test_chain_max_pools_that_tile(plane, kernel):
    rewritten(
        pooling.chain_max_pools, [1, 2, *plane], f"y = MaxPool<kernel_shape={kernel}, strides={kernel}>(x)"
    )


@few
@given(pair(1, 70), st.integers(0, 1), st.sampled_from([[2, 3], [-1, -2]]))
def test_mean_as_pool(plane, keepdims, axes):
    rewritten(pooling.mean_as_pool, [2, 3, *plane], f"y = ReduceMean<axes={axes}, keepdims={keepdims}>(x)")


@few
@given(
    pair(0, 3), st.sampled_from(["half_pixel", "asymmetric"]), st.sampled_from(["floor", "round_prefer_ceil"])
)
def test_resize_then_thin(powers, coordinates, rounding):
    node = f'y = Resize<coordinate_transformation_mode="{coordinates}", nearest_mode="{rounding}">(x, roi, s)'
    rewritten(pooling.resize_then_thin, [1, 2, 3, 5], node, roi=floats(), s=floats(1, 1, *np.exp2(powers)))


@few
@given(
    pair(0, 1),
    st.sampled_from([1.0, 0.5]),
    st.sampled_from([arithmetic.gemm_as_matmul, arithmetic.fold_gemm_factors]),
)
def test_gemm(turned, factor, rewrite):
    node = f"y = Gemm<transA={turned[0]}, transB={turned[1]}, alpha={factor}, beta={factor * 3}>(x, b, c)"
    rewritten(rewrite, [4, 4], node, b=weights(4, 4), c=weights(4))


@few
@given(OPSETS, st.integers(0, 2))
def test_softmax_on_last_axis(opset, axis):
    rewritten(arithmetic.softmax_on_last_axis, [2, 3, 4, 5], f"y = Softmax<axis={axis}>(x)", opset)


@few
@given(OPSETS, st.sampled_from(["HardSigmoid", "HardSigmoid<alpha=2.0>", "Neg", "Tanh"]))
def test_spell_out_activation(opset, op):
    rewritten(arithmetic.spell_out_activation, [1, 2, 3, 3], f"y = {op}(x)", opset)


@few
@given(pair(-12, 3), pair(6, 99), pair(1, 3))
def test_step_by_pool(starts, ends, steps):
    assume(all(len(range(9)[start:end]) for start, end in zip(starts, ends, strict=True)))
    bounds = {"s": ints(*starts), "e": ints(*ends), "a": ints(2, -1), "t": ints(*steps)}
    rewritten(movement.step_by_pool, [1, 2, 9, 9], "y = Slice(x, s, e, a, t)", **bounds)


@few
@given(st.integers(1, 3), pair(0, 2), st.sampled_from([0.0, -1.5]))
def test_plain_pad_with_attributes(batch, pads, value):
    node = f"y = Pad<pads={[0, 0, *pads, 0, 0, 1, 0]}, value={value}>(x)"
    rewritten(movement.plain_pad, [batch, 2, 3, 3], node, opset=9)


@pytest.mark.parametrize(
    ("rewrite", "shape", "node", "ops"),
    [
        (pooling.mean_as_pool, [1, 2, 7, 7], "ReduceMean<axes=[2,3]>(x)", "GlobalAveragePool"),
        (pooling.mean_as_pool, [1, 2, 30, 30], "ReduceMean<axes=[2,3]>(x)", "MatMul GlobalAveragePool"),
        (pooling.average_rows_first, [1, 2, 900, 2], "GlobalAveragePool(x)", "MatMul Reshape MatMul"),
        (arithmetic.fold_gemm_factors, [4, 4], "Gemm<alpha=2.0>(x, x, c)", "Mul Gemm Add"),
        (arithmetic.spell_out_activation, [1, 4], "Tanh(x)", "Mul Sigmoid Mul Sigmoid Mul Add"),
    ],
)
def test_the_forms_that_are_right_on_a_source_build(rewrite, shape, node, ops):
    graph = rewritten(rewrite, shape, f"y = {node}", c=floats(3))
    assert [each.op_type for each in graph] == ops.split()


def test_a_pad_stays_in_a_pool_whose_last_window_overhangs():
    geometry = "kernel_shape=[3,3], strides=[2,2], pads=[0,0,1,1], ceil_mode=1, count_include_pad=1"
    model = parse(f"g (float[1,1,7,7] x) => (y) {{ y = AveragePool<{geometry}>(x) }}", opset=19)
    with pytest.raises(CannotRewrite):
        pooling.pad_before_pool(view(model).graph[0], CONFIG)


def test_folding_follows_the_opset_of_the_model():
    nodes = "column = Unsqueeze<axes=[1]>(c) spread = Softmax<axis=0>(column) y = Mul(x, spread)"
    graph = view(parse(f"g (float[3,2] x) => (y) {{ {nodes} }}", opset=9, c=floats(0, 0, 0))).graph
    whole_graph.fold_graph(graph)
    np.testing.assert_allclose(constant(graph[0], 1), np.full((3, 1), 1 / 3))


def test_folding_makes_no_outsize_constant():
    model = parse(
        "g (float[1] x) => (y) { huge = ConstantOfShape(s) y = Add(x, huge) }", s=ints(2**20, 2**20)
    )
    graph = view(model).graph
    whole_graph.fold_graph(graph)
    assert len(graph) == 2


def test_folding_declines_what_depends_on_the_values():
    model = parse("g (float[2,3] x, int64[2] sizes) => (float[3,2] y) { y = Reshape(x, sizes) }")
    with pytest.raises(CannotRewrite, match="depends on the input's values"):
        whole_graph.fold_constants(view(model).graph[0], CONFIG)


def test_float16_inputs_and_outputs_keep_their_type():
    model = parse("g (float16[1,4] x) => (y) { y = Mul(x, w) }", w=weights(1, 4).astype(np.float16))
    viewed = view(model)
    whole_graph.widen_float16(viewed.graph[0], CONFIG)
    result = ir.serde.serialize_model(viewed)
    onnx.checker.check_model(result, full_check=True)
    assert [node.op_type for node in result.graph.node] == ["Cast", "Mul", "Cast"]
    assert (result.graph.input, result.graph.output) == (model.graph.input, model.graph.output)
