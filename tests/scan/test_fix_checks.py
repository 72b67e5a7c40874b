"""What `fix` refuses to write: other results, other inputs, a known defect, or what does not load."""

import numpy as np
import onnx
import pytest

from tests.scan.kernel_probe import load_errors
from tests.scan.models import report, save, write_case
from tests.scan.test_fix import SDK, assert_same
from tidl_regress.backends.arm import stock_runtime
from tidl_regress.catalog import load_catalog
from tidl_regress.graphs import constant, floats, ints, parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.view import view
from tidl_regress.offload.kernels import without_kernel
from tidl_regress.rewrites.whole_graph import fold_graph
from tidl_regress.scan import fix, scan
from tidl_regress.scan.draft import rewritten
from tidl_regress.scan.equivalence import EXACT_LIMIT, error_of
from tidl_regress.scan.network import Network
from tidl_regress.scan.pieces import changed_pieces
from tidl_regress.targets import RELEASES

CODE = """
from tidl_regress.graphs import attribute
from tidl_regress.rewrites import Replacement, rewrite as marked

def trigger(node, config):
    return True

@marked(exact=True)
def rewrite(node, config):
    new = Replacement(node)
    {}
"""
AS_RELU = CODE.format('new.finish(new.op("Relu", new.x))')
AS_CLIP = CODE.format('new.finish(new.op("Clip", new.x, min=new.floats(0)))')


def fixed(folder, model, **codes):
    """With one case for each operator, named after it."""
    for op, code in codes.items():
        cases = write_case(folder, report(SDK), name=op.lower(), code=code, operator=op)
    catalog = load_catalog([cases], packaged=False)
    result = fix(save(model, folder), folder / "out.onnx", SDK, "am68a", catalog=catalog)
    assert_same(result.output, model)
    return result


def rewritten_nodes(result):
    return {change.case: change.nodes for change in result.changes if change.case}


@pytest.mark.parametrize(
    "nodes",
    [
        "[act] a = LeakyRelu(x) y = Sub(a, a)",
        "a = Abs(x) [act] y = LeakyRelu(a)",
        """top = ReduceMax<keepdims=0>(x) never = Greater(top, six) y = If(never) <
            then_branch = t () => (float[1,4,8,8] a) { [act] a = LeakyRelu(x) },
            else_branch = e () => (float[1,4,8,8] a) { a = Neg(x) }>""",
        "[act] y = Clip(x, zero, six)",
    ],
    ids=["hidden by the output", "hidden by the input", "branch not taken", "only beyond the usual range"],
)
def test_a_wrong_rewrite_is_dropped_wherever_it_hides(tmp_path, nodes):
    model = parse(f"g (float[1,4,8,8] x) => (y) {{ {nodes} }}", zero=np.float32(0), six=np.float32(6))
    result = fixed(tmp_path, model, LeakyRelu=AS_RELU, Clip=AS_RELU)
    assert rewritten_nodes(result) == {}
    assert "differs from the original" in "".join(result.left.values())


def test_only_the_node_whose_check_fails_is_left(tmp_path):
    model = parse(
        "g (float[1,4,8,8] x) => (y) { a = LeakyRelu(x) b = LeakyRelu<alpha=0.0>(x) y = Add(a, b) }"
    )
    result = fixed(tmp_path, model, LeakyRelu=AS_RELU)
    assert (rewritten_nodes(result), result.after.findings[0].nodes) == ({"leakyrelu": ("b",)}, ("a",))
    assert "(a: error" in result.left["leakyrelu"]


def test_a_step_that_only_the_whole_model_shows_up_is_taken_back(tmp_path):
    model = parse("g (float[1,4,8,8] x) => (y) { a = Neg(x) y = LeakyRelu<alpha=0.0>(a) }")
    names_two_alike = CODE.format('node.name = "y"; new.finish(new.op("Mul", new.x, new.floats(-1)))')
    result = fixed(tmp_path, model, Neg=names_two_alike, LeakyRelu=AS_RELU)
    assert list(rewritten_nodes(result)) == ["leakyrelu"]
    assert "the result does not run" in result.left["neg"]


def test_one_wrong_element_of_a_faint_channel_counts():
    right = weights(1, 8, 64, 64) * np.float32([1000] * 4 + [1] * 4).reshape(8, 1, 1)
    seen = right * np.float32(1 + 2e-7)
    assert error_of(seen, right) < EXACT_LIMIT
    seen[0, 7, 63, 63] = 0
    assert error_of(seen, right) > EXACT_LIMIT


@pytest.mark.parametrize("has_way_out", [False, True])
def test_no_step_is_kept_that_leads_into_a_defect(tmp_path, has_way_out):
    """The defect is only possible here, and the one that the step would remove is likely."""
    code = AS_CLIP if has_way_out else "def trigger(node, config):\n    return True\n"
    write_case(tmp_path, report("10_01_00_02"), name="second", code=code, operator="Relu")
    model = parse("g (float[1,4,8,8] x) => (y) { y = LeakyRelu<alpha=0.0>(x) }")
    result = fixed(tmp_path, model, LeakyRelu=AS_RELU)
    assert onnx.load(result.output).graph.node[0].op_type == ("Clip" if has_way_out else "LeakyRelu")
    assert result.left == ({} if has_way_out else {"leakyrelu": "it would lead into second"})


def test_a_pad_with_a_value_leaves_no_scalar_offset_before_the_conv(tmp_path, catalog):
    model = parse(
        "g (float[1,4,8,8] x) => (y) { p = Pad(x, pads, value) y = Conv<group=4>(p, w) }",
        pads=ints(0, 0, 1, 1, 0, 0, 1, 1),
        value=np.float32(2),
        w=weights(4, 1, 3, 3),
    )
    result = fix(save(model, tmp_path), tmp_path / "out.onnx", "11_00_00_00", "am68a", catalog=catalog)
    pad, add, _ = view(assert_same(result.output, model)).graph
    assert (constant(pad, 2), constant(add, 1).shape) == (None, (1, 4, 10, 10))


@pytest.mark.parametrize("node", ["Softmax<axis=1>(c)", "BatchNormalization(c, s, s, s, s)"])
def test_folding_gives_what_onnx_runtime_does(node):
    model = parse(
        f"g (float[2,3,4] x) => (y) {{ k = {node} y = Mul(x, k) }}", c=weights(2, 3, 4), s=floats(1, 2, 3)
    )
    graph = view(model).graph
    fold_graph(graph)
    right = run_on_cpu(model, seeded_inputs(model, count=1), ["k"])[0]["k"]
    np.testing.assert_array_equal(constant(graph[0], 1), right)


def test_a_piece_stays_small_where_only_folding_gives_the_shapes(tmp_path):
    blocks = " ".join(
        f"s{i} = Shape(t{i}) d{i} = Div(s{i}, one) t{i + 1} = Reshape(t{i}, d{i})" for i in range(6)
    )
    model = parse(f"g (float[2,3] t0) => (y) {{ {blocks} y = Relu(t6) }}", one=ints(1))
    before, trial = Network(tmp_path, model), Network(tmp_path, model)
    fold_graph(trial.viewed.graph)
    assert [piece.nodes for piece in changed_pieces(before.viewed, rewritten(trial).viewed)] == [
        (f"s{i}", f"d{i}") for i in range(6)
    ]


def test_an_input_with_a_default_is_neither_baked_in_nor_removed(tmp_path, catalog):
    model = parse(
        """g (float[1,4,8,8] x, float[4,1,2,2] w, float[1] gain, int64[2] rows, float[1] idle) => (y, z) {
            twice = Add(gain, gain)
            same = Identity(x)
            scaled = Mul(same, twice)
            y = ConvTranspose<group=4, strides=[2,2]>(scaled, w)
            flat = Reshape(x, rows)
            sizes = Shape(flat)
            z = Reshape(scaled, sizes)
        }""",
        w=weights(4, 1, 2, 2),
        gain=floats(3),
        rows=ints(16, 16),
        idle=floats(0),
    )
    result = fix(save(model, tmp_path), tmp_path / "out.onnx", "9.2", "am68a", catalog=catalog)
    written = onnx.load(result.output)
    assert written.graph.input == model.graph.input
    assert "w is an input of the model" in result.left["grouped_deconv"]
    given = [
        seeded_inputs(model)[0] | {"w": weights(4, 1, 2, 2, seed=1), "gain": floats(5), "rows": ints(4, 64)}
    ]
    for name, right in run_on_cpu(model, given)[0].items():
        np.testing.assert_array_equal(run_on_cpu(written, given)[0][name], right, strict=True)


@pytest.mark.parametrize(
    ("nodes", "opset"),
    [
        ("p = Pad(x, pads) a = AveragePool<kernel_shape=[2,2], dilations=[1,1]>(p) y = Reshape(a, flat)", 21),
        ("y = Neg(x)", 19),
    ],
    ids=["from a newer opset", "brought in by a rewrite"],
)
def test_what_is_written_loads_in_the_real_runtime(tmp_path, nodes, opset):
    constants = {"pads": ints(0, 0, 1, 1, 0, 0, 1, 1), "flat": ints(1, -1)}
    model = parse(f"g (float[1,4,8,8] x) => (y) {{ {nodes} }}", opset=opset, **constants)
    code = CODE.format('new.finish(new.reshape(new.op("Mul", new.x, new.floats(-1)), new.shape(4)))')
    written = onnx.load(fixed(tmp_path, model, Neg=code).output)
    assert "Reshape" in [node.op_type for node in written.graph.node]
    as_19 = onnx.helper.make_model(
        written.graph, opset_imports=[onnx.helper.make_opsetid("", 19)], ir_version=9
    )
    loads, lacks = load_errors(stock_runtime(RELEASES[SDK].runtime), [written, as_19])
    assert (loads, without_kernel(written, RELEASES[SDK])) == (None, {})
    assert ("NOT_IMPLEMENTED" in lacks, bool(without_kernel(as_19, RELEASES[SDK]))) == (True, True)


def test_a_missing_kernel_blocks_only_a_node_on_arm(tmp_path, catalog):
    model = parse(
        "g (float[1,4,8,8] x) => (y) { y = AveragePool<kernel_shape=[2,2], strides=[2,2]>(x) }", opset=19
    )
    path = save(model, tmp_path)
    offloaded = scan(path, SDK, "am68a", catalog=catalog, ignore="TIDL-6889")
    denied = scan(path, SDK, "am68a", catalog=catalog, options={"deny_list": "AveragePool"})
    assert (offloaded.refusal, "only with offload" in offloaded.warnings[0]) == (None, True)
    assert "1.15.0 has no kernel for AveragePool(19)" in denied.refusal
