"""A limit's trigger and the predictor ask the same rule."""

import onnx
import pytest

from tests.embedded.support import V8, V9_2, V10_1, V11_0, V11_2, config, predicted, toy
from tests.support import command
from tidl_regress.catalog import load_catalog
from tidl_regress.graphs import floats, weights
from tidl_regress.graphs.view import view
from tidl_regress.offload import refused_by
from tidl_regress.offload.rules import RULES


def found(trigger, model, *args, **kwargs):
    return [node.name for node in view(model).graph if trigger(node, config(*args, **kwargs))]


@pytest.mark.parametrize("pads", [[0, 18, 0, 0], [0, 0, 0, 18]], ids=["left", "right"])
def test_scan_names_the_case_whose_error_it_predicts(tmp_path, pads):
    body = f"[wide] y = Conv<group=8, kernel_shape=[3,3], pads={pads}>(x, w)"
    onnx.save(toy(body, (1, 8, 32, 32), w=weights(8, 1, 3, 3)), tmp_path / "m.onnx")
    ended = command("scan", tmp_path / "m.onnx", "--sdk", V11_0, "--soc", "am67a", "--bits", 16)
    assert "depthwise_wide_pad" in ended.out
    assert "greater than the MMA width" in ended.out
    assert "No known issue matches" not in ended.out


def test_a_trigger_follows_its_rule_from_release_to_release():
    height = toy("y = Softmax<axis=2>(x)", opset=13)
    for release, refused in (V10_1, ["y"]), (V11_0, []):
        assert found(refused_by("softmax_axis"), height, release) == refused
        assert list(predicted(height, release).reasons) == refused


def test_a_release_without_the_rule_still_has_suspects():
    assert found(refused_by("sub_of_variables"), toy("y = Sub(x, x)"), V11_2) == ["y"]
    assert found(refused_by("sub_of_variables"), toy("y = Sub(x, x)"), V8) == ["y"]
    assert found(refused_by("operator_type", as_in="9.0"), toy("y = MatMul(x, x)"), V11_2) == ["y"]


def test_a_rule_for_some_socs_spares_the_others():
    model = toy("y = Conv<pads=[17,17,17,17]>(x, w)", w=weights(8, 8, 3, 3))
    trigger = refused_by("conv_pad_over_width")
    assert [found(trigger, model, V11_2, soc) for soc in ("am62a", "am68a")] == [["y"], []]


def test_a_node_of_a_fused_pattern_is_spared():
    body = """mean = ReduceMean<axes=[-1]>(x) centred = Sub(x, mean) square = Pow(centred, power)
        variance = ReduceMean<axes=[-1]>(square) safe = Add(variance, eps) spread = Sqrt(safe)
        y = Div(centred, spread)"""
    for power, refused in (2, []), (4, ["centred"]):
        model = toy(body, power=floats(power), eps=floats(1e-5))
        assert found(refused_by("sub_of_variables"), model, V10_1) == refused
        assert ("centred" in predicted(model, V10_1).reasons) == bool(refused)


def test_a_window_without_a_plane_is_left_to_its_own_rule():
    model = toy("y = Conv<group=8, pads=[99,99]>(x, w)", (1, 8, 16), w=weights(8, 1, 3))
    assert found(refused_by("depthwise_pad"), model, V9_2) == []
    assert found(refused_by("window_1d"), model, V9_2) == ["y"]


def test_a_misspelt_name_is_refused():
    with pytest.raises(ValueError, match="no offload rule is named 'softmax_axes'"):
        refused_by("softmax_axes")


def test_each_named_rule_leads_to_a_case():
    limits = [case for case in load_catalog().cases.values() if case.header.kind == "limit"]
    asked = {
        name for case in limits if case.header.trigger for name in getattr(case.code.trigger, "rules", ())
    }
    assert {rule.name for rule in RULES} - asked == {"", "window_1d"}
