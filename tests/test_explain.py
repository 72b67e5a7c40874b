"""`reduce` and `explore` ask the one function which case a failure belongs to."""

import pytest

from tests.support import copy_case, edit
from tidl_regress.catalog import Case, Catalog, load_catalog
from tidl_regress.catalog.explain import FailedModel
from tidl_regress.catalog.toy import toy_of
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Flow, Kind, Origin, Outcome, Stage
from tidl_regress.targets import find_target

CASES = load_catalog().cases
REFUSED = Outcome(Kind.COMPILE_ERROR, Stage.COMPILE)
WRONG = Outcome(Kind.WRONG_OUTPUT, Stage.HOST)


def closeness(name, outcome, log="", origin=Origin.TIDL, flow=Flow.ONNXRT):
    toy = toy_of(CASES[name], "default", flow)
    config = Config(find_target("11_02_13_00", "am68a"), toy.job.options)
    failed = FailedModel(list(toy.graph), [config], log, outcome, origin)
    return [each.is_close for each in failed.explanations(Catalog({name: CASES[name]}))]


def test_without_the_signature_a_failure_only_resembles_its_case():
    assert closeness("ort_pad_maxpool_refused", REFUSED, "Pad should be smaller than kernel") == [True]
    assert closeness("ort_pad_maxpool_refused", REFUSED, "something else") == [False]


@pytest.mark.parametrize("generic", [False, True])
def test_a_generic_line_alone_is_no_close_match(tmp_path, generic):
    folder = copy_case("am62a_board_hang_unexplained", tmp_path)
    signature = f'[[signature]]\nfragments = ["it stopped"]\ngeneric = {str(generic).lower()}\n[[report]]'
    edit(folder / "case.md", "[[report]]", signature)
    (found,) = FailedModel([], [], "it stopped").explanations(Catalog({"made_up": Case.read(folder)}))
    assert found.is_close is not generic


@pytest.mark.parametrize("differs", [{"outcome": REFUSED}, {"origin": Origin.ARM}, {"flow": Flow.TVM}])
def test_another_symptom_backend_or_flow_rules_a_case_out(differs):
    assert closeness("grouped_deconv", WRONG) == [True]
    assert closeness("grouped_deconv", **{"outcome": WRONG, **differs}) == []


def test_a_suspect_that_fails_otherwise_than_the_toy_is_matched_by_its_own_symptom():
    case = CASES["deform_conv_without_mask"]
    nodes, target = [*toy_of(case, "default", Flow.ONNXRT).graph], find_target("11_02_04_00", "am68a")
    for bits, expected in (8, [True]), (32, []):
        failed = FailedModel(nodes, [Config(target, Options({"tensor_bits": bits}))], "", REFUSED)
        assert [each.is_close for each in failed.explanations(Catalog({case.id: case}))] == expected
