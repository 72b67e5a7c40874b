import re

import pytest

from benchmarks.pasting import FOLDED, PASTED
from tests.triage.logs import ANSWERS, BOARD, COMPILE, NODE_CREATE, SEGFAULT, VERSIONS, table
from tidl_regress.catalog import Case, load_catalog
from tidl_regress.offload import rules_named
from tidl_regress.offload.limits import LimitTrigger
from tidl_regress.offload.rules import rules_for
from tidl_regress.triage import triage
from tidl_regress.triage.clues import generic_lines, index_of, wrong_refusals

CASES = load_catalog().cases


@pytest.fixture(scope="module")
def index():
    return index_of(list(CASES.values()))


def answer(log, index, **given):
    return " ".join("!" * (m.level == "likely") + m.case for m in triage(log, index, **given).matches)


def own_case(root, name, header):
    (root / name).mkdir()
    body = "# T\n## What you see\nA.\n## Cause\nB.\n## What to do\nC.\n"
    (root / name / "case.md").write_text(
        f'```toml\nformat = 1\nkind = "defect"\nsymptom = "crash"\n{header}\n```\n{body}'
    )
    return Case.read(root / name)


@pytest.mark.parametrize(("log", "expected"), ANSWERS.items(), ids=range(len(ANSWERS)))
def test_the_answer_is_the_same_however_the_log_was_pasted(index, log, expected):
    pattern = re.escape(expected).replace(re.escape(" ..."), " [^!]+")
    for form, paste in PASTED.items():
        assert re.fullmatch(pattern, answer(paste(log), index)), form


def test_a_word_that_a_terminal_has_cut_is_whole_again(index):
    for indent in range(25, 80, 9):
        assert answer(FOLDED("x" * indent + VERSIONS), index) == "!artifacts_firmware_mismatch"


def test_every_generic_line_lists_real_cases_and_makes_none_likely(index):
    for line in generic_lines():
        assert line.causes.keys() <= CASES.keys()
        for text in line.texts:
            matches = triage(text.replace(" [...]", ""), index).matches
            assert {match.level for match in matches} == {"possible"}
            assert line.causes.keys() <= {match.case for match in matches}


def test_alternatives_name_each_other_and_say_how_to_choose(index):
    first, *others = triage(BOARD + NODE_CREATE, index).matches
    assert first.alternatives == tuple(match.case for match in others)
    assert all(match.check for match in (first, *others))


def test_a_second_failure_is_a_consequence_only_if_it_is_near(index):
    for between, role in (("", "consequence"), ("a line of chatter\n" * 200, "cause")):
        assert triage(f"{VERSIONS}{between}Exceeded max object descriptors", index).matches[1].role == role


def test_the_stage_rules_out_a_cause_and_says_so(index):
    result = triage(COMPILE + SEGFAULT, index)
    assert "board_needs_root" not in [match.case for match in result.matches]
    assert ("board_needs_root", "It shows only during inference.") in [
        (r.case, r.why) for r in result.ruled_out
    ]
    assert "board_needs_root" in answer(BOARD + SEGFAULT, index)


@pytest.mark.parametrize(
    ("header", "before", "given"),
    [
        ('report = [{ source = "s", says = "fixed", releases = ["10.0"] }]', "", {"release": "11_00_06_00"}),
        ('reach = "named-socs"\nreport = [{ source = "s", socs = ["am62a"] }]', "", {"soc": "am69a"}),
        ('flows = ["tflite"]\nreport = [{ source = "s" }]', "libtidl_onnxrt_EP loaded\n", {}),
    ],
    ids=["release", "soc", "flow"],
)
def test_the_context_lowers_a_telling_line_and_rules_out_a_generic_one(tmp_path, header, before, given):
    signatures = (
        'signature = [{ fragments = ["gizmo jammed"] }, { fragments = ["it broke"], generic = true }]'
    )
    own = index_of([own_case(tmp_path, "gizmo", f"{signatures}\n{header}")])
    assert [answer(line, own) for line in ("gizmo jammed", "it broke")] == ["!gizmo", "gizmo"]
    assert [answer(before + line, own, **given) for line in ("gizmo jammed", "it broke")] == ["gizmo", ""]


def test_a_signature_that_is_only_a_generic_line_is_never_likely(tmp_path):
    header = (
        'signature = [{ fragments = ["ERROR: Failed to run calibration pass"] }]\nreport = [{ source = "s" }]'
    )
    own = index_of([own_case(tmp_path, "gizmo", header)])
    assert answer("ERROR: Failed to run calibration pass", own) == "gizmo"


def test_an_operator_in_the_log_brings_in_its_crashes(tmp_path):
    own = index_of([own_case(tmp_path, "gizmo", 'operators = ["LRN"]\nreport = [{ source = "s" }]')])
    listed = "Supported TIDL layer type --- {} -- n\n" + SEGFAULT
    assert [answer(listed.format(operator), own) for operator in ("LRN", "Conv")] == ["gizmo", ""]


def test_a_log_that_lists_no_nodes_brings_in_the_crashes_of_its_release(tmp_path):
    header = 'operators = ["LRN"]\nreport = [{ source = "s", releases = ["11_00_06_00"] }]'
    own = index_of([own_case(tmp_path, "gizmo", header)])
    logs = (COMPILE, "", COMPILE + "Supported TIDL layer type --- Conv -- n\n")
    assert [answer(log + SEGFAULT, own) for log in logs] == ["gizmo", "", ""]


def test_a_broken_observation_does_not_hide_its_case(tmp_path):
    case = own_case(
        tmp_path, "gizmo", 'signature = [{ fragments = ["jammed"] }]\nreport = [{ source = "s" }]'
    )
    (case.folder / "runs").mkdir()
    (case.folder / "runs" / "cut.json").write_text("{")
    assert answer("jammed", index_of([case])) == "!gizmo"


def test_a_case_that_quotes_a_generic_line_is_among_its_causes(index):
    assert "gemm_variable_b" in answer("ERROR: Network Optimization failed", index)


def test_every_wording_of_a_limits_rule_names_the_limit(index):
    limits = [case for case in CASES.values() if case.header.kind == "limit" and case.header.trigger]
    asking = [case for case in limits if isinstance(case.code.trigger, LimitTrigger)]
    assert asking
    for case in asking:
        operator = next(iter(case.header.operators), "Conv")
        for rule in (rule for name in case.code.trigger.rules for rule in rules_named(name)):
            reason = re.sub(r"\{\w+\}", "6x6", rule.message)
            assert case.id in answer(table((operator, reason)), index), reason


def test_a_wrong_refusal_is_in_a_rules_words_and_only_possible_for_its_own_operator(index):
    for refusal in wrong_refusals():
        operator = CASES[refusal.case].header.operators[0]
        assert refusal.message in [rule.message for rule in rules_for(operator)]
        assert refusal.case in answer(table((operator, refusal.message)), index).split()
        assert refusal.case not in answer(table(("Acosh", refusal.message)), index)
