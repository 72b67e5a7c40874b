"""Every row of the verdict table, through real pytest runs against the double.

What is "known before" is made up here, in a temporary folder: TIDL-6889 is copied once for each state.
"""

import json
import re
import shlex
from datetime import date
from xml.etree import ElementTree

import pytest

from tests.double import Double, fault
from tests.support import command, copy_case, edit, register, run_cases
from tidl_regress.catalog import Case
from tidl_regress.catalog.observations import Observation, store_observations
from tidl_regress.catalog.toy import Toy
from tidl_regress.outcome import Kind, Outcome, Placement, Stage

WORKS = Outcome(Kind.OK, Stage.HOST, placement=Placement((("up",),)))
FAILS = Outcome(Kind.WRONG_OUTPUT, Stage.HOST)
GROUPED = {"op": "ConvTranspose", "group": 1}


def make_up(
    folder, outcome, sdk="09_02_09_00", soc="am68a", flow="onnxrt", twin=False, digest=None, backend="tidl"
):
    case = Case.read(folder)
    toy = Toy(case, case.variants[0], flow, twin)
    seen = Observation(
        sdk=sdk,
        soc=soc,
        backend=backend,
        variant="default",
        flow=flow,
        twin=twin,
        last_stage="host",
        fingerprint="made up",
        runtime="1.14.0",
        day=date(2025, 1, 1),
        digest=digest or toy.job.digest,
        outcome=outcome,
    )
    store_observations(folder / "runs" / seen.file_name, [seen])


@pytest.fixture
def cases(tmp_path):
    root = tmp_path / "team cases"

    def copy(name, reported_for=None):
        folder = copy_case("grouped_deconv", root, name)
        if reported_for:
            edit(folder / "case.md", 'socs = ["TDA4VL"]\nflows = ["tidlrt"]', reported_for)
        return folder

    make_up(copy("grouped_deconv"), FAILS)
    make_up(copy("works"), WORKS)
    make_up(copy("failed_earlier"), FAILS, sdk="09_01_07_00")
    make_up(copy("observed_over_reported", 'socs = ["TDA4VL"]'), WORKS)
    make_up(copy("other_soc"), FAILS, soc="am69a")
    make_up(copy("later_release"), FAILS, sdk="10_00_02_00")
    make_up(copy("stale"), FAILS, digest="of another toy")
    copy("other_flow")
    copy("reported", 'socs = ["TDA4VL"]')
    edit(copy("limit", 'socs = ["TDA4VL"]') / "case.md", 'kind = "defect"', 'kind = "limit"')
    edit(copy("board_only", 'socs = ["TDA4VL"]') / "case.md", 'stage = "host"', 'stage = "board"')
    signature = '[[signature]]\nfragments = ["never printed"]\nexcerpt = "never printed"\n[[report]]'
    edit(copy("other_log", 'socs = ["TDA4VL"]') / "case.md", "[[report]]", signature)
    copy_case("am62a_board_hang_unexplained", root, "no_toy")
    return root


def run(cases, *arguments, only=None, sdk="09_02_09_00"):
    names = only or sorted(folder.name for folder in cases.iterdir())
    return run_cases(cases.parent, "--sdk", sdk, "--cases", cases, *arguments, *names)


# fmt: off
BEHAVIOURS = {"right": [], "wrong": [fault("wrong", **GROUPED)], "arm": [fault("arm", **GROUPED)],
              "crash": [fault("segfault", **GROUPED)]}
TABLE = {
    #                          right             wrong        arm             crash
    "grouped_deconv":         ("FIXED",          "KNOWN",     "MOVED_TO_ARM", "CHANGED"),
    "failed_earlier":         ("FIXED",          "KNOWN",     "MOVED_TO_ARM", "CHANGED"),
    "reported":               ("NOT_REPRODUCED", "KNOWN",     "MOVED_TO_ARM", "CHANGED"),
    "other_log":              ("NOT_REPRODUCED", "CHANGED",   "MOVED_TO_ARM", "CHANGED"),
    "board_only":             ("NOT_RUN",        "CHANGED",   "MOVED_TO_ARM", "CHANGED"),
    "limit":                  ("FIXED",          "PASS",      "CHANGED",      "CHANGED"),
    "works":                  ("PASS",           "REGRESSED", "REGRESSED",    "REGRESSED"),
    "observed_over_reported": ("PASS",           "REGRESSED", "REGRESSED",    "REGRESSED"),
    "other_soc":              ("PASS",           "NEW",       "NEW",          "NEW"),
    "other_flow":             ("PASS",           "NEW",       "NEW",          "NEW"),
    "later_release":          ("PASS",           "NEW",       "NEW",          "NEW"),
    "stale":                  ("PASS",           "NEW",       "NEW",          "NEW"),
    "no_toy":                 ("NOT_RUN",        "NOT_RUN",   "NOT_RUN",      "NOT_RUN"),
}
TO_PYTEST = {"PASS": "PASSED", "KNOWN": "XFAIL", "FIXED": "XPASS", "NOT_REPRODUCED": "XPASS",
             "MOVED_TO_ARM": "XPASS", "REGRESSED": "FAILED", "CHANGED": "FAILED", "NEW": "FAILED",
             "NOT_RUN": "SKIPPED"}
# fmt: on


def verdicts(report):
    return {result["case"]: result["verdict"] for result in report["results"]}


@pytest.mark.parametrize(("column", "behaviour"), list(enumerate(BEHAVIOURS)))
def test_the_table(cases, double, column, behaviour):
    register(double.misbehave(*BEHAVIOURS[behaviour]))
    ended, report = run(cases, "-v")
    expected = {case: row[column] for case, row in TABLE.items()}
    assert verdicts(report) == expected
    shown = dict(re.findall(r"^cases::(\w+)\[09_02_09_00-am68a-tidl\] (\w+)", ended.out, re.M))
    assert shown == {case: TO_PYTEST[verdict] for case, verdict in expected.items()}
    assert ended.status == (0 if behaviour == "right" else 1)
    assert report["tidl_runs"] == len(TABLE) - 1
    assert "stale, since the toy has changed" in ended.out


def test_a_failure_says_what_is_needed_and_its_command_repeats_it(cases, double, tmp_path):
    register(double.misbehave(fault("segfault", **GROUPED)))
    ended, report = run(cases, f"--junitxml={tmp_path / 'junit.xml'}", only=["works", "no_toy"])
    assert "expected:  works (observed on 09_02_09_00)" in ended.out
    assert "seen:      observed crash at compile (Segmentation fault)" in ended.out
    kept = re.search(r"artifacts: (\S+)", ended.out)[1]
    assert "last words" in (tmp_path / kept / "whole.log").read_text()
    assert len(ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase/failure")) == 1
    assert report["results"][0]["outcome"] == {"kind": None}

    program, *arguments = shlex.split(re.search(r"repeat: +(.*)", ended.out)[1])
    again = command(*arguments, "--capture=sys")
    assert (program, again.status) == ("tidl-regress", 1)
    assert "1 REGRESSED\n" in again.out


def test_a_failing_twin_takes_the_blame_off_the_cause_until_it_is_recorded(cases, double):
    register(double.misbehave(fault("wrong")))
    ended, report = run(cases, only=["grouped_deconv"])
    assert (ended.status, verdicts(report)) == (1, {"grouped_deconv": "NEW"})
    assert "not put down to the case's cause" in ended.out

    assert command("record", cases.parent / "run.json", "--cases", cases).status == 0
    ended, report = run(cases, only=["grouped_deconv"])
    assert (ended.status, verdicts(report)) == (0, {"grouped_deconv": "KNOWN"})
    assert "1 results from the cache" in ended.out
    assert len(double.sessions) == 2 * 4  # known-good, toy and twin; then only known-good again


def test_a_node_that_leaves_the_c7x_is_a_regression_even_beside_the_suspect(cases, double):
    edit(cases / "works" / "model.py", "[up] y =", "[up] u =")
    edit(cases / "works" / "model.py", "(x, w)", "(x, w) [act] y = Abs(u)")
    make_up(cases / "works", Outcome(Kind.OK, Stage.HOST, placement=Placement((("up", "act"),))))
    register(double.misbehave(fault("arm", "Abs")))
    ended, report = run(cases, only=["works"])
    assert verdicts(report) == {"works": "REGRESSED"}
    assert "no longer offloaded: act" in ended.out


def test_nothing_is_judged_on_tools_that_fail_a_known_good_model(cases, double):
    register(double.misbehave(fault("wrong", "Conv"), fault("wrong", **GROUPED)))
    ended, report = run(cases, only=["grouped_deconv"])
    assert (ended.status, verdicts(report), report["tidl_runs"]) == (1, {"grouped_deconv": "INCONCLUSIVE"}, 0)
    assert "A known-good model fails" in ended.out
    assert "1 error" in ended.out


def test_strict_fixes_fails_a_fix(cases, double):
    register(double)
    ended, report = run(cases, "--strict-fixes", only=["grouped_deconv"])
    assert (ended.status, verdicts(report)) == (1, {"grouped_deconv": "FIXED"})


def test_each_result_is_evidence_for_the_next_release_also_across_workers(cases, tmp_path):
    good = Double(tmp_path / "good", "11_02_17_00")
    new = Double(tmp_path / "new", "11_03_00_00", runtime="1.25.0").misbehave(fault("wrong", **GROUPED))
    register(good, new)
    make_up(cases / "other_flow", WORKS, sdk="11_02_04_00")
    ended, report = run(cases, "-n", "2", only=["other_flow"], sdk="11.3.0.0,11_02_17_00")
    assert {(result["sdk"], result["verdict"]) for result in report["results"]} == {
        ("11_02_17_00", "PASS"),
        ("11_03_00_00", "REGRESSED"),
    }
    assert "expected:  works (observed on 11_02_17_00 in this run" in ended.out
    assert "11_03_00_00 is not in the table; its parent is 11_02_20_00 (inferred)" in ended.out
    assert "other_flow: ok on 11_02_17_00 -> wrong-output on 11_03_00_00 (observed)" in ended.out


def test_a_hang_is_never_cached_and_stopping_early_is_in_the_report(cases, double):
    register(double.misbehave(fault("hang", **GROUPED)))
    for _ in range(2):
        _, report = run(cases, "--timeout", "1.5", "-x", only=["stale", "works"])
        (result,) = report["results"]
        assert (result["outcome"]["kind"], result["cached"], report["complete"]) == ("hang", False, False)


def test_record_keeps_other_targets_and_refuses_a_changed_toy(cases, double):
    register(double)
    run(cases, only=["other_soc"])
    runs, report = cases / "other_soc" / "runs", cases.parent / "run.json"
    other = (runs / "09_02_09_00-am69a-tidl.json").read_bytes()
    assert command("record", report, "--cases", cases).status == 0
    assert (runs / "09_02_09_00-am69a-tidl.json").read_bytes() == other
    toy, twin = json.loads((runs / "09_02_09_00-am68a-tidl.json").read_text())["observations"]
    assert (toy["outcome"]["kind"], len(toy["fingerprint"]), twin["twin"]) == ("ok", 64, True)

    edit(cases / "other_soc" / "model.py", "size=8", "size=6")
    refused = command("record", report, "--cases", cases)
    assert (refused.status, "has changed since this run" in refused.err) == (2, True)


def test_only_an_ancestor_that_is_itself_judged_is_evidence(cases, tmp_path):
    releases = ancestor, side_branch, candidate = "10_01_04_00", "10_01_04_01", "11_00_06_00"
    doubles = [Double(tmp_path / sdk, sdk, "am69a") for sdk in releases]
    register(doubles[0], *(each.misbehave(fault("wrong", **GROUPED)) for each in doubles[1:]))
    make_up(cases / "works", FAILS, sdk=side_branch, soc="am69a")
    _, report = run(cases, only=["works"], sdk=",".join(releases))
    assert [result["verdict"] for result in report["results"]] == ["PASS", "KNOWN", "REGRESSED"]

    doubles[0].misbehave(fault("wrong", **GROUPED))
    ended, report = run(cases, "-k", candidate, only=["works"], sdk=f"{ancestor},{candidate}")
    assert (ended.status, verdicts(report)) == (1, {"works": "NEW"})


def test_host_emulation_never_passes_what_shows_only_on_a_board(cases, double):
    register(double)
    edit(cases / "works" / "case.md", 'stage = "host"', 'stage = "board"')
    edit(cases / "stale" / "case.md", '["ConvTranspose"]', '["Convtranspose"]')
    _, report = run(cases, only=["works", "stale"])
    assert verdicts(report) == {"works": "NOT_RUN", "stale": "INCONCLUSIVE"}


def test_a_new_release_is_judged_by_its_own_runtime_once_recorded(cases, tmp_path):
    register(
        Double(tmp_path / "new", "11_03_00_00", runtime="1.25.0").misbehave(fault("segfault", "MaxPool"))
    )
    seen = []
    for _ in range(2):
        seen += verdicts(run(cases, only=["ort_pad_maxpool_wrong"], sdk="11_03_00_00")[1]).values()
        assert command("record", cases.parent / "run.json", "--cases", cases).status == 0
    assert seen == ["CHANGED", "KNOWN"]


def test_a_source_build_is_weaker_evidence_on_tis_tools(tmp_path, double):
    cases = tmp_path / "cases"
    for name, outcome in {"failed_there": FAILS, "worked_there": WORKS, "outranked": FAILS}.items():
        make_up(copy_case("grouped_deconv", cases, name), outcome, backend="source-build")
    make_up(cases / "outranked", WORKS)
    register(double)
    assert verdicts(run(cases)[1]) == {
        "failed_there": "NOT_REPRODUCED",
        "worked_there": "PASS",
        "outranked": "PASS",
    }
    double.misbehave(fault("wrong", **GROUPED))
    ended, report = run(cases, "--no-cache")
    assert verdicts(report) == {"failed_there": "KNOWN", "worked_there": "NEW", "outranked": "REGRESSED"}
    assert "(observed on a source build of 09_02_09_00)" in ended.out


def test_a_crash_that_another_soc_had_is_not_new_where_the_nodes_stay_on_arm(tmp_path):
    folder = copy_case("grouped_deconv", tmp_path / "cases")
    edit(folder / "case.md", 'symptom = "wrong-output"\nstage = "host"', 'symptom = "crash"')
    register(Double(tmp_path / "tools", "11_00_06_00", "am69a").misbehave(fault("arm", **GROUPED)))
    for expected in ("MOVED_TO_ARM", "KNOWN"):
        ended, report = run(folder.parent, sdk="11_00_06_00")
        assert (ended.status, verdicts(report)) == (0, {"grouped_deconv": expected})
        assert report["results"][0]["known_issue"] is None
        assert command("record", tmp_path / "run.json", "--cases", folder.parent).status == 0
