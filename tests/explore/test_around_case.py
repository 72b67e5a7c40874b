"""`explore CASE`."""

import re

import pytest

from tests.double import fault
from tests.support import command, copy_case, edit, register
from tidl_regress.backends.embedded import EmbeddedBackend
from tidl_regress.errors import BrokenInstall

TARGET = ("--sdk", "11_00_07_00", "--soc", "am67a")


@pytest.fixture
def case(tmp_path):
    """The depthwise limit, at 16 bits only."""
    folder = copy_case("depthwise_wide_pad", tmp_path / "cases")
    edit(folder / "case.md", 'socs = ["am62a", "am67a"]', 'socs = ["am62a"]')
    edit(folder / "model.py", "range(1, 73)", "range(13, 21)")
    return folder


def explore(case, *arguments):
    return command("explore", case.name, "--cases", case, *TARGET, *arguments)


def test_it_finds_the_pad_that_the_deeplab_report_ran_into(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended = command("explore", "depthwise_wide_pad", *TARGET, "--budget", 20)
    eight, sixteen = ended.out.split("16 bits, on 11_00_07_00/am67a")
    assert "Smallest that fails: pad=33\n    predicted fallback" in eight
    assert "Smallest that fails: pad=17\n    predicted compile-error" in sixteen
    assert re.search(r"1 to 16 passes[^;]*; 17 to \d+ fails \(compile-error\)", sixteen)
    assert (ended.status, "observed" in ended.out, "DISAGREE" in ended.out) == (0, False, False)
    assert not any(tmp_path.iterdir())


def test_a_small_budget_bisects_and_says_what_it_did_not_run(case):
    edit(case / "model.py", "range(13, 21)", "range(1, 25)")
    first, again = (explore(case, "--budget", 8, "--seed", 5).out for _ in range(2))
    assert "8 of 24 toys" in first
    assert re.search(r"1 to 16 passes \(\d of these 16 run\); 17 to 24 fails", first)
    assert first == again


@pytest.mark.parametrize(
    ("shift", "grade", "words", "status"),
    [
        ("- 2", "exact", "is silent, yet it fails: pad=17, pad=18\n", 1),
        ("+ 1", "exact", "fires, yet it passes: pad=16\n", 1),
        ("+ 1", "broad", "since the trigger is marked broad", 0),
    ],
)
def test_a_trigger_that_is_off_is_flagged(case, shift, grade, words, status):
    off = f"lambda node, config: node.attributes['pads'].value[1] {shift} > 16"
    edit(case / "model.py", 'refused_by("depthwise_pad")', off)
    edit(case / "case.md", 'trigger = "exact"', f'trigger = "{grade}"')
    edit(case / "case.md", "pad = 17", "pad = 20")
    ended = explore(case)
    assert (words in ended.out, ended.status) == (True, status)


def test_values_that_give_no_valid_toy_are_skipped(case):
    edit(case / "model.py", "range(13, 21)", "[-1, 'wide', 16, 17]")
    ended = explore(case)
    assert "2 of 4 toys predicted, and 2 skipped" in ended.out
    assert "Boundary of pad: 16 passes; 17 fails" in ended.out


def test_a_defect_is_not_predicted_away():
    ended = command("explore", "TIDL-6889", "--sdk", "9.2", "--soc", "am68a")
    assert (ended.status, "only TI's tools" in ended.out, "passes" in ended.out) == (2, True, False)


def test_on_tis_tools_the_boundary_is_observed_and_no_run_is_kept(double, tmp_path, home):
    register(double.misbehave(fault("wrong", group=2)))
    case = copy_case("grouped_deconv", tmp_path / "cases")
    edit(case / "model.py", '{"group": [1, 2, 4, 8], "size": range(2, 17)}', '{"group": [1, 2, 4, 8]}')
    edit(case / "case.md", 'flows = ["tidlrt"]', 'flows = ["onnxrt"]')
    ended = command("explore", case.name, "--cases", case, "--sdk", double.release)
    assert "4 of 4 toys observed" in ended.out
    assert "1 to 2 passes; 4 to 8 fails (wrong-output)" in ended.out
    assert "fires, yet it passes: group=2\n" in ended.out
    assert not (home / "cache" / "runs").exists()


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [(KeyboardInterrupt(), 130, "Smallest that fails"), (BrokenInstall("the worker died"), 2, "worker died")],
)
def test_a_search_that_is_stopped(case, monkeypatch, error, status, words):
    run, jobs = EmbeddedBackend.run, []

    def stopping(self, job, *rest):
        jobs.append(job)
        if len(jobs) > 6:
            raise error
        return run(self, job, *rest)

    monkeypatch.setattr(EmbeddedBackend, "run", stopping)
    ended = explore(case)
    assert (ended.status, words in ended.out + ended.err, len(jobs)) == (status, True, 7)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [("None", "say what may vary"), ('{"pda": [1]}', "takes no 'pda'"), ('{"pad": 3}', "needs a list")],
)
def test_bad_parameters_are_named(case, parameters, message):
    edit(case / "model.py", '{"pad": range(13, 21)}', parameters)
    ended = explore(case)
    assert (ended.status, message in ended.err) == (2, True)
