"""Tools that make no memory plan: refused unless declared, and then never passed off as TI's."""

import json
import subprocess
import sys
from contextlib import closing

import pytest

from tests.backends.test_tidl import TARGET, attempt
from tests.double import Double, fault
from tests.support import ROOT, command, register, run_cases
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.installs import Registry
from tidl_regress.errors import BrokenInstall, UserError
from tidl_regress.files import HOME_VARIABLE
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.settings import Settings
from tidl_regress.outcome import Flow

RELEASE = TARGET.release.id


def declared(double, no_planner):
    return TidlBackend({TARGET: double.install.model_copy(update={"no_planner": no_planner})}, timeout=60)


@pytest.mark.parametrize("planner", [None, "placeholder", "fails"])
def test_undeclared_they_are_refused_whatever_the_job(tmp_path, planner):
    with Runner(declared(Double(tmp_path, RELEASE, planner=planner), False)) as runner:
        for flow in Flow.ONNXRT, Flow.TIDLRT:
            with pytest.raises(BrokenInstall, match=r"no memory plan are refused.*--no-planner"):
                runner.tools(TARGET, flow)


def test_a_placeholder_is_set_aside_and_other_failures_still_count(tmp_path):
    double = Double(tmp_path / "build", RELEASE, planner="fails")
    with closing(declared(double, True)) as backend:
        for flow in Flow.ONNXRT, Flow.TIDLRT:
            outcome, run = attempt(backend, tmp_path / flow, flow=flow)
            assert (outcome.kind, "Network compiler" in run.log) == ("ok", False)
            assert "Network compiler" in (tmp_path / flow / "compile.log").read_text()
        double.misbehave(fault("say:Failed to run calibration pass"))
        assert attempt(backend, tmp_path / "kept")[0].kind == "compile-error"
    assert (double.tools / "ti_cnnperfsim.out").exists()


def test_tools_that_plan_cannot_be_declared_a_source_build(tmp_path):
    with pytest.raises(BrokenInstall, match=r"has a memory planner.*Drop --no-planner"):
        declared(Double(tmp_path, RELEASE), True).tools(TARGET)


def test_a_run_says_what_ran_and_how_to_repeat_it(tmp_path, monkeypatch):
    double = Double(tmp_path / "build", RELEASE, planner=None).misbehave(fault("segfault", group=1))
    monkeypatch.setenv("TIDL_TOOLS_PATH", str(double.tools))
    flags = ["--tools-python", double.python, "--no-planner"]
    ended, report = run_cases(tmp_path, "--sdk", RELEASE, "--soc", "am68a", *flags, "grouped_deconv")
    assert [result["backend"] for result in report["results"]] == ["source-build"]
    assert " --no-planner " in ended.out
    assert "observed on a source build" in ended.out
    assert "TI's tools" not in ended.out


def test_a_registered_build_is_remembered_as_one(tmp_path):
    double = Double(tmp_path, RELEASE, planner=None)
    add = ["tools", "add", RELEASE, double.tools, "--soc", "am68a", "--tools-python", double.python]
    assert "declare that with --no-planner" in command(*add).err
    assert command(*add, "--no-planner").status == 0
    for said in (command("tools", "list").out, command("tools", "doctor").out):
        assert ("source build" in said, "TI's tools" in said, "FAULT" in said) == (True, False, False)
    assert Settings([RELEASE]).resolve()[0].origin == "source-build"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (Settings([RELEASE, "11_01_06_00"]), "never both"),
        (Settings([RELEASE], board="evm"), "a board needs one"),
        (Settings(["11_01_06_00"], no_planner=True), "11_01_06_00/am68a is not registered as one"),
        (Settings([RELEASE], backend="embedded", no_planner=True), "--backend embedded uses none"),
    ],
)
def test_a_source_build_is_never_mixed_with_anything_else(tmp_path, settings, message):
    register(Double(tmp_path / "built", RELEASE, planner=None), Double(tmp_path / "shipped", "11_01_06_00"))
    with pytest.raises(UserError, match=message):
        settings.resolve()


def test_the_flag_alone_never_ends_in_predictions():
    with pytest.raises(UserError, match="no registered"):
        Settings([RELEASE], no_planner=True).resolve()


def test_a_list_of_installs_from_before_the_flag_opens_whole():
    entry = {
        "release": RELEASE,
        "soc": "am68a",
        "tools": "/t",
        "python": "/p",
        "parent": None,
        "downloads": {},
    }
    Registry.path().write_text(json.dumps({"format": 1, "installs": [entry]}))
    assert Registry.load().find(TARGET).model_dump(mode="json") == {**entry, "no_planner": False}


def test_a_mistyped_home_is_no_empty_home(tmp_path, monkeypatch):
    monkeypatch.setenv(HOME_VARIABLE, str(tmp_path / "hmoe"))
    ended, _ = run_cases(tmp_path, "--sdk", RELEASE)
    assert (ended.status, "hmoe, which does not exist" in ended.err) == (2, True)
    assert not (tmp_path / "hmoe").exists()
    command("tools", "add", RELEASE, tmp_path / "nothing", "--soc", "am68a")
    assert (tmp_path / "hmoe").is_dir()


def test_a_path_after_an_option_does_not_move_the_root_of_pytest(tmp_path):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --an-option-of-another-project\n")
    (tmp_path / "conftest.py").write_text("raise SystemExit('loaded')")
    (tmp_path / "python").touch()
    arguments = ["--sdk", RELEASE, "--tools-python", tmp_path / "python"]
    ended = subprocess.run(
        [sys.executable, "-m", "pytest", *arguments], cwd=ROOT, capture_output=True, text=True
    )
    assert "--tools-python goes with TIDL_TOOLS_PATH" in ended.stderr
