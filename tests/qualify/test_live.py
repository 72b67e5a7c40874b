"""qualify and bisect as they run things: on the real stock runtimes, and on a scripted backend."""

import itertools
import json
import shlex
import threading
from collections import Counter
from dataclasses import replace

import pytest

from tests.support import command, copy_case, edit, run_cases
from tidl_regress.backends.base import Backend, Run, Tools
from tidl_regress.backends.tidl import backend as tidl
from tidl_regress.backends.tidl.installs import Install, Registry
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.harness.runner import known_good
from tidl_regress.outcome import Kind, Origin, Outcome, Placement, Stage

OLD, NEW = "11_01_06_00", "11_02_13_00"
SIDES = ("--baseline", OLD, "--candidate", NEW)


def test_the_real_regressions_between_two_stock_runtimes(tmp_path):
    report = tmp_path / "run.json"
    ended = command("qualify", *SIDES, "--backend", "arm", "--soc", "am68a", "--report", report, "--json")
    found = json.loads(ended.out)
    assert (ended.status, found["doubts"]) == (1, [])
    assert found["title"].startswith("Arm-only comparison")
    worse = {
        each["row"]: (each["change"], each["runs"])
        for each in found["comparisons"]
        if each["effect"] == "worse"
    }
    assert worse == {
        "ort_pad_maxpool_wrong": ("regressed", [3, 3]),
        "ort_pad_maxpool_refused": ("regressed", [3, 3]),
        "ort_avgpool_end_pads": ("worse-failure", [3, 3]),
    }
    assert json.loads(command("qualify", *SIDES, report, "--json").out)["counts"] == found["counts"]


def test_bisect_names_the_release_that_changed_the_runtime():
    ended = command("bisect", "ort_pad_maxpool_wrong", "--good", "10_01_00_02", "--bad", "11_02_17_00")
    assert ended.status == 0
    assert ended.out.splitlines()[-1].startswith("The first bad release is 11_02_13_00: ok -> wrong-output")
    assert "observed on stock ONNX Runtime" in ended.out


class Script:
    """What each release does to any model but the known-good one: the same each time, or in turn."""

    def __init__(self):
        self.turns, self.calls = {}, Counter()

    def install(self, by_release):
        self.turns = {
            name: itertools.cycle(does if isinstance(does, list) else [does])
            for name, does in by_release.items()
        }
        installs = [Install(release=each, soc="am68a", tools="/none", python="/none") for each in self.turns]
        Registry(format=1, installs=installs).write(Registry.path())

    def run(self, job, release):
        does = "ok"
        if job.digest != known_good().job.digest:
            does = next(self.turns[release])
            self.calls[release] += 1
        if does in {"crash", "hang"}:
            return Run(failure=Outcome(Kind(does), Stage.COMPILE))
        nodes = tuple(node.name or node.output[0] for node in job.model.graph.node)
        run = Run(run_on_cpu(job.model, job.inputs), placement=Placement((nodes,)), compile_seconds=1)
        if does == "wrong":
            return replace(
                run, outputs=[{name: -data for name, data in frame.items()} for frame in run.outputs]
            )
        return (
            replace(run, placement=Placement((), nodes))
            if does == "arm"
            else replace(run, compile_seconds=9 if does == "slow" else 1)
        )


@pytest.fixture
def script(monkeypatch, no_packaged_cases):
    """Takes the place of the tidl backend, with no worker to start. The packaged cases are left out."""
    script = Script()

    class Scripted(Backend):
        origin = Origin.TIDL

        def __init__(self, *_):
            pass

        def tools(self, target):
            return Tools(target.release.binaries, target.release.runtime)

        def run(self, job, target, keep):
            return script.run(job, target.release.id)

    monkeypatch.setattr(tidl, "TidlBackend", Scripted)
    return script


@pytest.fixture
def qualify(script, network):
    def run(*arguments, sides=SIDES):
        ended = command("qualify", *sides, "--model", network(), "--json", *arguments)
        found = json.loads(ended.out)
        return ended.status, found["comparisons"][0]

    return run


@pytest.mark.parametrize(
    ("old", "new", "status", "change", "calls"),
    [
        ("ok", "ok", 0, "same", 1),
        ("ok", "crash", 1, "regressed", 3),
        ("ok", ["crash", "hang"], 1, "regressed", 3),
        ("ok", ["crash", "crash", "ok"], 2, "flaky", 3),
        ("crash", ["ok", "crash", "ok"], 0, "flaky", 3),
        (["ok", "crash"], "crash", 2, "flaky", 3),
        (["crash", "ok", "ok"], "crash", 2, "flaky", 3),
        ("wrong", "arm", 2, "moved-to-arm", 3),
        ("arm", "arm", 2, "same", 1),
        ("ok", "slow", 1, "slower", 3),
        ("ok", ["slow", "slow", "ok"], 0, "same", 3),
        (["ok", "slow", "slow"], "slow", 0, "same", 3),
    ],
)
def test_a_change_or_a_failure_is_run_again_and_must_hold(script, qualify, old, new, status, change, calls):
    script.install({OLD: old, NEW: new})
    ended, found = qualify()
    assert (ended, found["change"], script.calls) == (status, change, {OLD: calls, NEW: calls})


def test_a_lucky_rerun_hides_nothing_from_the_next_call_or_from_record(script, qualify, tmp_path):
    script.install({OLD: "ok", NEW: ["crash", *["ok"] * 9]})
    assert qualify("--report", tmp_path / "run.json")[0] == 2
    verdicts = [each["verdict"] for each in json.loads((tmp_path / "run.json").read_text())["results"]]
    assert verdicts == ["PASS", "INCONCLUSIVE"]
    status, found = qualify()
    assert (status, found["detail"].split("; ")[1]) == (
        2,
        "candidate: crash at compile (from the cache), ok, ok",
    )
    assert qualify("--no-cache")[0] == 0


def test_a_saved_baseline_needs_no_tools_and_only_the_candidate_runs(script, qualify, network, tmp_path):
    script.install({OLD: "ok"})
    run_cases(tmp_path, "--sdk", OLD, "--model", network())
    script.install({NEW: "arm"})
    status, found = qualify(sides=("--baseline", tmp_path / "run.json", "--candidate", NEW))
    assert (status, found["change"], found["runs"]) == (1, "lost-offload", [1, 3])
    status, found = qualify("--bits", 16, sides=("--baseline", tmp_path / "run.json", "--candidate", NEW))
    assert (status, found["change"]) == (2, "not-comparable")


def test_runs_overlap_but_timings_do_not(script, qualify, monkeypatch):
    script.install({OLD: "ok", NEW: "slow"})
    both, run, threads = threading.Barrier(2, timeout=30), script.run, []

    def meet_in_the_first_runs(job, release):
        if job.digest != known_good().job.digest:
            threads.append(threading.current_thread())
            if len(threads) <= 2:
                both.wait()
        return run(job, release)

    monkeypatch.setattr(script, "run", meet_in_the_first_runs)
    assert qualify("--jobs", 2)[0] == 1
    assert threads[2:] == [threading.main_thread()] * 4


def test_a_case_that_does_not_load_keeps_a_release_from_qualifying(script, tmp_path):
    script.install({OLD: "ok", NEW: "ok"})
    copy_case("grouped_deconv", tmp_path / "cases")
    assert command("qualify", *SIDES, "--cases", tmp_path / "cases").status == 0
    edit(copy_case("grouped_deconv", tmp_path / "cases", "broken") / "case.md", "format = 1", "format =")
    ended = command("qualify", *SIDES, "--cases", tmp_path / "cases")
    assert (ended.status, "A case does not load" in ended.out) == (2, True)


def test_each_side_runs_on_its_own_board(script, qualify, monkeypatch):
    script.install({OLD: "ok", NEW: "hang"})
    plugged = {}

    def use_board(backend, board, target):
        backend.last_stage, plugged[target.release.id] = Stage.BOARD, board

    monkeypatch.setattr("tidl_regress.backends.tidl.board.Board", lambda destination, _: destination)
    monkeypatch.setattr(tidl.TidlBackend, "use_board", use_board, raising=False)
    status, found = qualify("--baseline-board", "old.invalid", "--board", "new.invalid")
    assert (status, found["last_stage"], found["runs"]) == (1, "board", [3, 3])
    assert plugged == {OLD: "old.invalid", NEW: "new.invalid"}


def test_predictions_are_listed_and_never_qualify(network):
    ended = command("qualify", *SIDES, "--soc", "am68a", "--model", network())
    assert ended.status == 2
    assert ended.out.startswith("Predicted comparison")
    assert "on am68a: predictor " in ended.out


def test_the_terminal_folds_what_did_not_run_and_the_file_lists_it(tmp_path):
    cases = ["conv_6x6_kernel", "board_needs_root", "ort_avgpool_ceil_mode", "tflite_large_resize_segfault"]
    cases += ["deconv_config_flow", "tvm_deconv_dilation", "transpose_single_channel_swap"]
    ended = command("qualify", *cases, *SIDES, "--soc", "am68a", "-o", tmp_path / "all.md")
    assert "And 1 more reason, which --output lists." in ended.out
    assert "the tvm flow" not in ended.out
    assert "the tvm flow" in (tmp_path / "all.md").read_text()


def test_a_predicted_bisection_is_no_answer():
    ended = command("bisect", "grouped_deconv", "--good", "9.2", "--bad", "11_00_06_00", "--soc", "am68a")
    assert (ended.status, "only PREDICTED" in ended.out) == (2, True)


LINE = [f"10_00_0{number}_00" for number in range(2, 9)]


def along(*states, line=LINE):
    return {release: does for release, does in zip(line, states, strict=True) if does}


@pytest.fixture
def bisect(script, network):
    def run(releases, good=LINE[0], bad=LINE[-1], jobs=1):
        script.install(releases)
        ended = command(
            "bisect", "--model", network(), "--good", good, "--bad", bad, "--json", "--jobs", jobs
        )
        [finding] = json.loads(ended.out)["findings"]
        return ended.status, finding

    return run


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("first", range(1, 7))
def test_bisect_finds_any_release_without_running_them_all(script, bisect, first, jobs):
    status, found = bisect(along(*["ok"] * first, *["wrong"] * (7 - first)), jobs=jobs)
    assert (status, found["seeks"], found["suspects"]) == (0, "first bad", [LINE[first]])
    assert len(script.calls) <= 4 + jobs


def test_bisect_finds_a_fix_and_says_when_it_is_only_a_move_to_arm(bisect):
    status, found = bisect(
        along("wrong", "wrong", "arm", "arm", "ok", "ok", "ok"), good=LINE[-1], bad=LINE[0]
    )
    assert (status, found["seeks"], found["suspects"]) == (0, "first fixed", [LINE[2]])
    assert "now on Arm" in found["detail"]


def test_releases_with_no_tools_or_another_failure_leave_a_range(bisect):
    status, found = bisect(along("ok", "ok", None, "crash", "wrong", None, "wrong"))
    assert (status, found["suspects"]) == (1, LINE[2:5])
    assert [step["detail"] for step in found["steps"][2:4]] == [
        "no tools are registered",
        "neither good nor bad: crash at compile",
    ]


def test_a_release_that_does_not_serve_the_soc_is_skipped(bisect):
    status, found = bisect({"11_02_07_00": "ok", NEW: "crash"}, "11_02_07_00", NEW)
    assert (status, found["suspects"]) == (1, ["11_02_12_00", NEW])
    assert found["steps"][1]["detail"] == "does not serve am68a"


def test_of_releases_with_the_same_binaries_one_runs_and_the_first_is_named(script, bisect):
    line = ["09_01_00_00", "09_01_00_01", "09_01_00_02", "09_01_00_05"]
    status, found = bisect(along("ok", None, "crash", "crash", line=line), line[0], line[-1])
    assert (status, found["suspects"], found["steps"][1]["ran"]) == (0, [line[1]], line[2])


@pytest.mark.parametrize(
    ("fork", "seeks", "named"), [("ok", "first bad", "11_00_00_00"), ("crash", "first fixed", "10_01_04_01")]
)
def test_across_branches_the_search_starts_where_they_part(bisect, fork, seeks, named):
    releases = {"10_01_04_00": fork, "10_01_04_01": "ok", "11_00_00_00": "crash"}
    status, found = bisect(releases, "10_01_04_01", "11_00_00_00")
    assert (status, found["seeks"], found["suspects"]) == (0, seeks, [named])


@pytest.mark.parametrize(
    ("first", "last", "why"),
    [("ok", "ok", "both are ok"), ("crash", "ok", "swapped?"), ("ok", ["crash", "ok"], "it is flaky on")],
)
def test_bisect_names_nothing_on_ends_that_are_not_as_said(bisect, first, last, why):
    status, found = bisect({LINE[0]: first, LINE[1]: last}, bad=LINE[1])
    assert (status, found["suspects"]) == (2, [])
    assert why in found["detail"]


def test_under_pytest_a_model_is_judged_by_the_release_before(script, network, tmp_path):
    script.install({OLD: "ok", NEW: "wrong"})
    arguments = ["--sdk", f"{OLD},{NEW}", "--model", network("my net (v2).onnx"), "--bits", 16]
    ended, report = run_cases(tmp_path, *arguments)
    assert ended.status == 1
    assert [(each["is_case"], each["verdict"]) for each in report["results"]] == [
        (False, "PASS"),
        (False, "REGRESSED"),
    ]
    assert "To accept it" not in ended.out
    assert "nothing to record" in command("record", tmp_path / "run.json").err

    repeat = ended.out.partition("  repeat:")[2].splitlines()[0]
    _, again = run_cases(tmp_path, *shlex.split(repeat)[2:])
    assert [again["results"][-1][key] for key in ("digest", "verdict")] == [
        report["results"][1]["digest"],
        "REGRESSED",
    ]
    cases = copy_case("grouped_deconv", tmp_path / "cases")
    _, both = run_cases(tmp_path, *arguments, "--cases", cases, "grouped_deconv")
    assert {each["case"] for each in both["results"]} == {"grouped_deconv", "my net (v2).onnx"}


def test_a_machine_without_the_tools_is_an_error_and_sends_no_predictions(script, tmp_path, monkeypatch):
    script.install({OLD: "ok"})
    monkeypatch.chdir(tmp_path)
    (tmp_path / "bare").mkdir()
    bare = f"--tx=popen//env:TIDL_REGRESS_HOME={tmp_path / 'bare'}"
    ended = command("run", "--capture=sys", f"--sdk={OLD}", "--dist=load", bare, "--report=run.json")
    assert ended.status != 0
    assert "There are no registered TI tools" in ended.out
    assert json.loads((tmp_path / "run.json").read_text())["results"] == []
