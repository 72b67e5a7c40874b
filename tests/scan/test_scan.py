import json
import re

import onnx
import pytest

from benchmarks.real_models import real_model
from tests.scan.models import centernet_decoder, conv_relu, deeplab_head, save
from tests.support import command
from tidl_regress.graphs import floats, parse, weights
from tidl_regress.options import Options
from tidl_regress.scan import scan
from tidl_regress.toys.pooling import pad_then_maxpool

THREAD_E = ("--sdk", "09_02_09_00", "--soc", "TDA4VL")


def nodes_by_case(result, level=None):
    return {found.case.id: found.nodes for found in result.findings if level in {None, found.level}}


def test_depthwise_deconvolutions_are_a_likely_tidl_6889(tmp_path):
    grouped, plain = save(centernet_decoder(), tmp_path), save(centernet_decoder(1), tmp_path, "plain.onnx")

    ended = command("scan", grouped, plain, *THREAD_E, "--json")

    first, second = json.loads(ended.out)
    assert (ended.status, first["model"], first["arm"]) == (1, str(grouped), [])
    assert first["subgraphs"] == [["up1", "mix", "act", "up2", "head"]]
    assert [(f["case"], f["aliases"], f["nodes"]) for f in first["findings"] if f["level"] == "likely"] == [
        ("grouped_deconv", ["TIDL-6889"], ["up1", "up2"])
    ]
    assert "grouped_deconv" not in json.dumps(second)
    assert command("scan", grouped, *THREAD_E, "--ignore", "TIDL-6889").status == 0


@pytest.mark.parametrize(("kernel", "symptom"), [(2, "fallback"), (3, "compile-error")])
def test_a_finding_shows_the_symptom_of_its_own_node(tmp_path, catalog, kernel, symptom):
    body = f"y = ConvTranspose<kernel_shape={[kernel] * 2}, strides=[2,2]>(x, w)"
    model = parse(f"net (float[1,4,8,8] x) => (y) {{ {body} }}", w=weights(4, 4, kernel, kernel))
    result = scan(save(model, tmp_path), "11_02_04_00", "am68a", catalog=catalog)
    assert {found.case.id: found.symptom for found in result.findings} == {"deconv_pads_unset": symptom}


def test_only_the_widest_dilation_is_flagged_and_only_at_16_bits(tmp_path, catalog):
    path = save(deeplab_head(), tmp_path)
    wide, narrow = (
        scan(path, "11_00_07_00", "TDA4AEN", options=Options({"tensor_bits": bits}), catalog=catalog)
        for bits in (16, 8)
    )
    assert nodes_by_case(wide, "likely") == {"depthwise_wide_pad": ("rate18",)}
    assert (list(wide.compile_errors), wide.blocked) == (["rate18"], True)
    assert (narrow.findings, narrow.blocked) == ((), False)
    options = Options({"tensor_bits": 16})
    assert not scan(
        path, "11_00_07_00", "TDA4AEN", options=options, ignore=["TIDL-2946"], catalog=catalog
    ).blocked


@pytest.mark.parametrize("name", ["resnet50", "squeezenet"])
def test_ordinary_networks_do_not_drown_in_findings(tmp_path, catalog, name):
    path = real_model(name, tmp_path)
    for soc in ("am68pa", "am68a"):
        result = scan(path, "11_00_06_00", soc, catalog=catalog)
        assert (nodes_by_case(result, "likely"), result.blocked) == ({}, False)
        assert len(result.findings) <= 3
    path.unlink()


def test_several_releases_give_a_table(tmp_path):
    path = save(centernet_decoder(), tmp_path)
    ended = command("scan", path, "--sdk", "09_02_09_00,10_01_04_00", "--soc", "TDA4VL")
    assert re.search(r"09_02_09_00 +10_01_04_00\n", ended.out)
    assert re.search(
        r"grouped_deconv \[TIDL-6889\] +likely \(reported\) +possible \(reported, inferred\)", ended.out
    )


def test_no_findings_is_never_called_safe_and_a_bad_file_hides_no_other(tmp_path):
    ended = command("scan", tmp_path / "absent.onnx", save(conv_relu(), tmp_path), *THREAD_E)
    assert "no known issue matches" in ended.out.lower()
    assert "safe" not in ended.out.replace(str(tmp_path), "").lower()
    assert (ended.status, ended.err.count("\n")) == (2, 1)


def test_names_stay_text(tmp_path):
    model = centernet_decoder()
    model.graph.node[0].name = "\x1b[2J[bold]up\nlikely $(id)"
    ended = command("scan", save(model, tmp_path), *THREAD_E, "--option", "deny_list:layer_name=\x1b[0m")
    assert r"\x1b[2J[bold]up\nlikely $(id), up2" in ended.out
    assert r"deny_list:layer_name names what the model does not have: \x1b[0m" in ended.out
    assert "\x1b" not in ended.out + ended.err


@pytest.mark.parametrize(("field", "words"), [("ir_version", "IR version: 10"), ("opset", "Opset 21")])
def test_a_model_that_the_release_cannot_load_is_warned_of(tmp_path, catalog, field, words):
    model = conv_relu()
    if field == "opset":
        model.opset_import[0].version = 21
    else:
        model.ir_version = 10
    old, new = (scan(save(model, tmp_path), sdk, "am68a", catalog=catalog) for sdk in ("10.1", "11_02_13_00"))
    assert words in old.warnings[0]
    assert (old.blocked, new.blocked, new.warnings) == (True, False, ())


def test_a_dynamic_model_is_scanned_and_told_what_to_give(tmp_path, catalog):
    path = save(conv_relu("N"), tmp_path)
    loose = scan(path, "11_00_07_00", "am68a", catalog=catalog)
    assert "--shape x=?,16,8,8" in loose.warnings[0]
    assert loose.prediction.placement.arm == ("conv", "act")
    assert not scan(
        path, "11_00_07_00", "am68a", shapes={"x": (1, 16, 8, 8)}, catalog=catalog
    ).prediction.reasons


def test_nameless_nodes_in_bodies_beside_qdq_and_omitted_inputs(tmp_path, catalog):
    up = "ConvTranspose<group=4, kernel_shape=[2,2], strides=[2,2]>"
    model = parse(
        f"""net (float[1,4,8,8] x, bool flag) => (y, z) {{
            scale = Constant<value=float {{0.01}}>()
            q = QuantizeLinear(x, scale)
            dq = DequantizeLinear(q, scale)
            large = Resize(dq, "", scales)
            y = {up}(large, w)
            z = If<
                then_branch=t () => (float[1,4,16,16] inner) {{ inner = {up}(x, w) }},
                else_branch=e () => (float[1,4,16,16] same) {{ same = Identity(large) }}
            >(flag)
        }}""",
        opset=13,
        scales=floats(1, 1, 2, 2),
        w=weights(4, 1, 2, 2),
    )
    for node in model.graph.node:
        node.name = ""
    path = save(model, tmp_path)
    result = scan(path, "09_02_09_00", "am68a", catalog=catalog)
    assert nodes_by_case(result, "likely")["grouped_deconv"] == ("y",)
    assert ("z" in result.prediction.reasons, result.warnings) == (True, ())
    denied = scan(
        path, "09_02_09_00", "am68a", options=Options({"deny_list:layer_name": "y"}), catalog=catalog
    )
    assert nodes_by_case(denied, "possible")["grouped_deconv"] == ("y", "inner")


def test_the_optimiser_is_predicted_for_only_on_request(tmp_path, catalog):
    model = conv_relu()
    model.graph.initializer[0].name = "stored"
    model.graph.node.insert(0, onnx.helper.make_node("Neg", ["stored"], ["w"]))
    path = save(model, tmp_path)
    off, on = (
        scan(path, "11_00_07_00", "am68a", options=Options(optimiser=o), catalog=catalog) for o in (0, 1)
    )
    assert ("conv" in off.prediction.reasons, on.prediction.reasons) == (True, {})


def test_a_fault_of_the_optimiser_is_found_in_the_graph_before_it(tmp_path, catalog):
    model = pad_then_maxpool()
    # As in PyTorch's exports, the pads are a constant only after the optimiser has folded them.
    model.graph.initializer[0].name = "stored"
    model.graph.node.insert(0, onnx.helper.make_node("Abs", ["stored"], ["pads"]))
    path = save(model, tmp_path)
    off, on = (
        scan(path, "11_02_13_00", "am68a", options=Options(optimiser=o), catalog=catalog) for o in (0, 1)
    )
    assert "ort_pad_maxpool_wrong" not in [found.case.id for found in off.matches]
    assert "ort_pad_maxpool_wrong" in [found.case.id for found in on.matches]
