import numpy as np
import onnx
import pytest

from tests.scan.models import centernet_decoder, conv_relu, deeplab_head, report, save, write_case
from tests.support import command
from tidl_regress.catalog import load_catalog
from tidl_regress.graphs import parse, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.options import Config, Options
from tidl_regress.scan import fix
from tidl_regress.scan.draft import apply, rewritten
from tidl_regress.scan.network import Network
from tidl_regress.scan.remedies import lines_to_paste
from tidl_regress.targets import find_target

SDK = "11_00_07_00"
SWAP = """
from tidl_regress.rewrites import Replacement, rewrite as marked

def trigger(node, config):
    return True

@marked(exact={exact})
def rewrite(node, config):
    new = Replacement(node)
    new.finish(new.op({op}))
"""


def assert_same(path, original):
    written, inputs = onnx.load(path), seeded_inputs(original, count=1)
    onnx.checker.check_model(written, full_check=True)
    assert written.graph.output == original.graph.output
    for name, right in run_on_cpu(original, inputs)[0].items():
        np.testing.assert_allclose(run_on_cpu(written, inputs)[0][name], right, atol=1e-5)
    return written


def fixed_by_own_case(folder, code, model=None, case=None, **settings):
    cases = write_case(folder, report(SDK), code=code, **case or {})
    catalog = load_catalog([cases], packaged=False)
    return fix(
        save(model or conv_relu(), folder), folder / "out.onnx", SDK, "am68a", catalog=catalog, **settings
    )


def test_the_decoder_is_ungrouped_and_computes_the_same(tmp_path):
    path, out = save(centernet_decoder(), tmp_path), tmp_path / "new folder" / "out.onnx"
    before = path.read_bytes()

    ended = command("fix", path, "-o", out, "--sdk", "09_02_09_00", "--soc", "TDA4VL")

    assert (ended.status, path.read_bytes()) == (0, before)
    assert "grouped_deconv" not in ended.out.partition("Scanned again")[2]
    # Deconvolutions of 64 and 256 pixels with 16x16 weights a group, then 16 times as many.
    others = 256 * 16 * 16 * 9 + 1024 * 2 * 16
    assert f"MACs: {320 * 256 + others:,} -> {320 * 256 * 16 + others:,}" in ended.out
    assert "Not compiled or run with TIDL" in ended.out
    written = assert_same(out, centernet_decoder())
    assert [node.name for node in written.graph.node] == ["up1", "mix", "act", "up2", "head"]
    assert written.graph.input == centernet_decoder().graph.input


def test_the_wide_pad_stays_mended_with_the_optimiser_on(tmp_path, catalog):
    options, out = Options({"tensor_bits": 16}, optimiser=True), tmp_path / "out.onnx"
    result = fix(save(deeplab_head(), tmp_path), out, SDK, "TDA4AEN", options=options, catalog=catalog)
    assert (result.before.blocked, result.after.blocked, result.after.prediction.reasons) == (True, False, {})
    assert_same(out, deeplab_head())


def test_shape_arithmetic_and_pools_come_off_arm_in_one_go(tmp_path, catalog):
    model = parse(
        """net (float[1,8,40,40] x) => (float[1,8] y) {
            a = Conv<kernel_shape=[1,1]>(x, w)
            sizes = Shape(a)
            b = Reshape(a, sizes)
            [spp] c = MaxPool<kernel_shape=[9,9], pads=[4,4,4,4]>(b)
            d = Dropout(c)
            [mean] y = ReduceMean<axes=[2,3], keepdims=0>(d)
        }""",
        w=weights(8, 8, 1, 1),
    )
    result = fix(save(model, tmp_path), tmp_path / "out.onnx", SDK, "am68a", catalog=catalog)
    assert {"sizes", "spp", "mean"} <= result.before.prediction.reasons.keys()
    assert (result.after.prediction.reasons, len(result.after.prediction.placement.subgraphs)) == ({}, 1)
    assert_same(tmp_path / "out.onnx", model)


def test_what_onnx_writes_today_is_made_loadable(tmp_path, catalog):
    graph = parse("net (float[1,4,8,8] x) => (y) { y = Relu(x) }").graph
    path = save(onnx.helper.make_model(graph), tmp_path)
    result = fix(path, tmp_path / "out.onnx", "10.1", "am68a", catalog=catalog)
    written = onnx.load(tmp_path / "out.onnx")
    assert (result.before.blocked, result.after.blocked) == (True, False)
    assert (written.ir_version, written.opset_import[0].version) == (9, 19)


def test_an_ir_3_model_with_external_data_stays_valid(tmp_path, catalog):
    model = centernet_decoder()
    model.ir_version, model.opset_import[0].version = 3, 8
    for tensor in model.graph.initializer:
        model.graph.input.append(
            onnx.helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
    path = save(model, tmp_path, save_as_external_data=True, location="weights.bin")
    result = fix(path, tmp_path / "elsewhere" / "out.onnx", "9.2", "am68a", catalog=catalog)
    assert "grouped_deconv" in [change.case for change in result.changes]
    assert assert_same(result.output, centernet_decoder()).ir_version == 3


def test_an_output_that_cannot_be_written_is_one_line(tmp_path):
    path = save(conv_relu(), tmp_path)
    ended = command("fix", path, "-o", path / "out.onnx", "--sdk", "11_00_06_00", "--soc", "am68a")
    assert (ended.status, ended.out, ended.err.count("\n")) == (2, "", 1)


@pytest.mark.parametrize("inexact", [False, True])
def test_a_rewrite_that_changes_the_numbers_is_applied_only_on_request(tmp_path, inexact):
    result = fixed_by_own_case(tmp_path, SWAP.format(exact=False, op='"LeakyRelu", new.x'), inexact=inexact)
    assert onnx.load(result.output).graph.node[1].op_type == ("LeakyRelu" if inexact else "Relu")
    assert (result.error > 1e-6, result.after.blocked) == (inexact, not inexact)
    assert ("--inexact" in result.left.get("made_up", "")) != inexact


def test_a_rewrite_that_would_cost_offload_for_a_mere_possibility_is_left_out(tmp_path):
    code = SWAP.format(exact=True, op='"ThresholdedRelu", new.x, alpha=0.0')
    result = fixed_by_own_case(tmp_path, code, case={"trigger": "broad"})
    assert (result.changes, result.left) == ((), {"made_up": "it would leave more on Arm"})


def test_a_quantised_node_is_declined_with_the_reason(tmp_path, catalog):
    model = parse(
        """net (float[1,4,8,8] x) => (y) {
            w = DequantizeLinear(stored, scale)
            [up] y = ConvTranspose<group=4, kernel_shape=[2,2], strides=[2,2]>(x, w)
        }""",
        stored=(weights(4, 1, 2, 2) * 100).astype(np.int8),
        scale=np.array(0.01, np.float32),
    )
    result = fix(save(model, tmp_path), tmp_path / "out.onnx", "9.2", "am68a", catalog=catalog)
    assert "it is quantised" in result.left["grouped_deconv"]


def test_an_option_is_ready_to_paste_whatever_the_names(tmp_path):
    model = conv_relu()
    model.graph.node[1].name = name = "a'\n\x1b\"$(id)\\é"
    result = fixed_by_own_case(
        tmp_path,
        "def trigger(node, config):\n    return True\n",
        model,
        {"header": 'workaround = { "deny_list:layer_name" = "{nodes}", tensor_bits = 16 }'},
        options=Options({"deny_list:layer_name": "conv"}),
    )
    lines, pasted = lines_to_paste(result.after)["made_up"], {}
    exec("\n".join(lines), {"compile_options": pasted})
    assert pasted == {"deny_list:layer_name": f"conv,{name}", "tensor_bits": 16}
    assert all(line.isprintable() for line in lines)


def test_stale_shapes_are_inferred_again(tmp_path, catalog):
    model = centernet_decoder(1)
    model.graph.value_info[0].type.tensor_type.shape.dim[1].dim_value = 5
    case, trial = catalog.find("stale_value_info"), Network(tmp_path, model)
    assert apply(case, ["mix"], trial, Config(find_target(SDK, "am68a"))) == {}
    assert centernet_decoder(1).graph.value_info[0] in rewritten(trial).model.graph.value_info


def test_nameless_nodes_are_rewritten_in_a_body_too(tmp_path, catalog):
    model = parse(
        """net (float[1,4,8,8] x, bool flag) => (y) {
            y = If<
                then_branch=t () => (float[1,4,16,16] a) { a = ConvTranspose<group=4, strides=[2,2]>(x, w) },
                else_branch=e () => (float[1,4,16,16] b) { b = ConvTranspose<group=4, strides=[2,2]>(x, w) }
            >(flag)
        }""",
        w=weights(4, 1, 2, 2),
    )
    result = fix(save(model, tmp_path), tmp_path / "out.onnx", "9.2", "am68a", catalog=catalog)
    assert [(change.case, sorted(change.nodes)) for change in result.changes] == [
        ("grouped_deconv", ["a", "b"])
    ]
    assert "group=4" not in onnx.printer.to_text(assert_same(result.output, model)).replace(": int = ", "=")


def test_weights_that_pytorch_shares_through_identity_are_rewritten(tmp_path):
    up = "ConvTranspose<group=4, kernel_shape=[2,2], strides=[2,2]>"
    model = parse(
        f"g (float[1,4,8,8] x) => (y) {{ same = Identity(w) a = {up}(x, w) y = {up}(a, same) }}",
        w=weights(4, 1, 2, 2),
    )
    onnx.save(model, tmp_path / "shared.onnx")
    fixed = fix(tmp_path / "shared.onnx", tmp_path / "fixed.onnx", "09_02_09_00", "am68a")
    assert (fixed.after.findings, fixed.after.prediction.placement.arm) == ((), ())


@pytest.mark.parametrize("options", [{}, {"accuracy_level": 1}])
def test_a_defect_that_an_option_avoids_keeps_no_node_on_arm(tmp_path, catalog, options):
    model = parse(
        """net (float[1,8,8,8] x) => (float[1,8,10,10] y) {
            half = Concat<axis=0>(outer, inner)
            pads = Tile(half, twice)
            padded = Pad(x, pads)
            [conv] y = Conv<kernel_shape=[1,1]>(padded, w)
        }""",
        outer=np.array([0, 0]),
        inner=np.array([1, 1]),
        twice=np.array([2]),
        w=np.eye(8, dtype="float32").reshape(8, 8, 1, 1) * 20,
    )
    result = fix(model, tmp_path / "out.onnx", "11_02_04_00", "am68a", options=options, catalog=catalog)
    assert "conv" in result.before.prediction.reasons
    assert (result.after.prediction.reasons, result.advised.config.options.tidl["accuracy_level"]) == ({}, 2)


def test_outlying_weights_are_not_hidden_among_zeros(tmp_path, catalog):
    outlying = weights(16, 1, 3, 3) / 100
    outlying[0, 0, 1, 1] = 20
    model = parse(
        "net (float[1,16,8,8] x) => (y) { y = Conv<kernel_shape=[3,3], group=16>(x, w) }", w=outlying
    )
    result = fix(model, tmp_path / "out.onnx", "11_02_04_00", "am68a", catalog=catalog)
    assert (result.changes, result.advised.config.options.tidl["accuracy_level"]) == ((), 2)


@pytest.mark.parametrize("active", ["Relu(a)", "HardSwish(a)", "Mul(a, gate)"])
def test_faint_channels_come_to_fill_their_tensor(tmp_path, catalog, active):
    gains = np.geomspace(1, 1000, 8, dtype="float32").reshape(8, 1, 1, 1)
    model = parse(
        f"""net (float[1,8,8,8] x) => (y) {{
            a = Conv(x, w, b)  gate = Sigmoid(a)  c = {active}  y = Conv<group=8, kernel_shape=[3,3]>(c, d)
        }}""",
        opset=14,
        w=weights(8, 8, 1, 1) / gains,
        b=weights(8) / gains.ravel(),
        d=weights(8, 1, 3, 3) * gains,
    )
    result = fix(model, tmp_path / "out.onnx", SDK, "am68a", options={"tensor_bits": 16}, catalog=catalog)
    written = assert_same(result.output, model)
    read = written.graph.node[-1].input[0]
    peaks = np.abs(run_on_cpu(written, seeded_inputs(model, count=1), [read])[0][read]).max((0, 2, 3))
    assert peaks.max() < 20 * peaks[peaks > 0].min()


@pytest.mark.parametrize(
    ("reader", "written"),
    [
        ("y = Conv(c, w)", "Conv"),
        ("p = Pad(c, pads)  y = Conv(p, w)", "Pad Conv"),
        ("y = Mul(x, c)", "Mul Mul"),
        ("y = GlobalAveragePool(c)", "Mul GlobalAveragePool"),
    ],
)
def test_a_relu6_is_scaled_back_by_its_reader_where_it_can_be(tmp_path, catalog, reader, written):
    model = parse(
        f"net (float[1,8,8,8] x) => (y) {{ a = Conv(x, w) b = Conv(a, w) c = Clip(b, low, high) {reader} }}",
        w=weights(8, 8, 1, 1) * 6,
        low=np.array(0, "float32"),
        high=np.array(6, "float32"),
        **{"pads": np.array([0, 0, 1, 1] * 2)} if "Pad" in reader else {},
    )
    trial, config = Network.read(model, {}), Config(find_target(SDK, "am68a"))
    assert apply(catalog.find("relu6_cuts_at_twelve"), ["c"], trial, config) == {}
    result, inputs = rewritten(trial).model, seeded_inputs(model, count=1)
    assert [node.op_type for node in result.graph.node] == f"Conv Conv Mul Clip {written}".split()
    np.testing.assert_allclose(*(run_on_cpu(each, inputs)[0]["y"] for each in (result, model)), atol=1e-4)
