"""Runs that tested nothing, or that found something, never exit with 0."""

import onnx
import pytest

from tests.support import command, run_cases
from tidl_regress.graphs import parse
from tidl_regress.outcome import Kind, Outcome, Placement, Stage
from tidl_regress.results.changes import Effect, classify


def test_a_run_in_which_nothing_ran(tmp_path):
    ended, _ = run_cases(tmp_path, "--sdk", "9.2", "--soc", "am68a", "board_needs_root")
    assert (ended.status, "Nothing ran." in ended.out) == (pytest.ExitCode.NO_TESTS_COLLECTED, True)


@pytest.mark.parametrize(
    ("operator", "more", "status"), [("Relu", (), 0), ("Relu", ("--limit", "1e-9"), 1), ("Softsign", (), 1)]
)
def test_a_model_that_is_predicted_to_fail(tmp_path, no_packaged_cases, operator, more, status):
    onnx.save(parse(f"m (float[1,4,8,8] x) => (y) {{ y = {operator}(x) }}"), tmp_path / "m.onnx")
    ended, report = run_cases(
        tmp_path, "--sdk", "9.2", "--soc", "am68a", "--model", tmp_path / "m.onnx", *more
    )
    assert (ended.status, report["results"][0]["verdict"]) == (status, "PREDICTED")


@pytest.mark.parametrize("name", ["run", "cases"])
def test_a_folder_without_a_case_is_refused(tmp_path, no_packaged_cases, name):
    (tmp_path / "README.md").touch()
    ended = command(name, "--sdk", "9.2", "--cases", tmp_path)
    assert (ended.status > 1, "holds no case" in ended.err) == (True, True)


@pytest.mark.parametrize(("error", "effect"), [(0.06, Effect.WORSE), (3.0, Effect.BETTER)])
def test_a_fall_to_arm_is_better_only_than_a_plainly_wrong_output(error, effect):
    before = Outcome(Kind.WRONG_OUTPUT, Stage.HOST, "", error, 0.05, Placement((("a", "b"),)))
    after = Outcome(Kind.FALLBACK, Stage.COMPILE, "", 0.0, 1e-8, Placement((), ("a", "b")))
    assert classify(before, after)[0].effect is effect
