"""`pytest --sdk` as users call it: the choice of backend, predictions, stock runtimes, and being stopped."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.double import Double, fault
from tests.support import ROOT, command, copy_case, edit, eventually, is_alive, register, run_cases


def test_without_tools_a_run_is_a_prediction_and_never_evidence(tmp_path):
    ended, report = run_cases(tmp_path, "--sdk", "11.0.7.0", "-v", "depthwise_wide_pad")
    assert (ended.status, report["tidl_runs"]) == (0, 0)
    for words in (
        "They are PREDICTIONS",
        "am67a-embedded] PASSED",
        "TIDL runs: 0",
        "For real results",
    ):
        assert words in ended.out
    assert {(r["backend"], r["basis"], r["verdict"]) for r in report["results"]} == {
        ("embedded", "predicted", "PREDICTED")
    }
    sides = {
        (r["variant"][6:], r["outcome"]["kind"], r["twin"]["outcome"]["kind"]) for r in report["results"]
    }
    assert sides == {("8bit", "fallback", "ok"), ("16bit", "compile-error", "ok")}

    refused = command("record", tmp_path / "run.json", "--cases", tmp_path)
    assert (refused.status, "never evidence" in refused.err) == (2, True)


def test_the_first_run_is_one_screen_that_says_what_is_known_and_what_to_do(monkeypatch):
    monkeypatch.setenv("COLUMNS", "120")
    lines = command("run", "--capture=sys", "--sdk", "11_00_07_00", "--soc", "am67a").out.splitlines()
    assert (len(lines) <= 32, max(map(len, lines)) <= 120) == (True, True), lines
    for words in ("are inferred", "  depthwise_wide_pad: ", "scan model.onnx --sdk 11_00_07_00 --soc am67a"):
        assert any(words in line for line in lines)


def test_a_defect_beyond_prediction_is_not_run_and_named(tmp_path):
    _, report = run_cases(tmp_path, "--sdk", "9.2", "--soc", "TDA4VL-Q1", "TIDL-6889")
    (result,) = report["results"]
    assert (result["verdict"], result["outcome"]["kind"], result["basis"]) == ("NOT_RUN", None, None)
    assert "TIDL-6889" in result["reason"]
    assert "9.2 is a Processor SDK; its default tools are 09_02_06_00." in report["notes"]


def test_a_prediction_against_evidence_for_that_very_target_fails(tmp_path):
    case = copy_case("depthwise_wide_pad", tmp_path / "cases")
    edit(case / "case.md", "bits = [16]", 'bits = [16]\nsays = "works"')
    ended, report = run_cases(
        tmp_path, "--sdk", "11_00_07_00", "--cases", case, "-k", "mma32_16bit", case.name
    )
    assert {r["soc"]: r["verdict"] for r in report["results"]} == {
        "am62a": "PREDICTED",
        "am67a": "CONTRADICTED",
    }
    assert ended.status == 1


def test_a_broken_case_hides_no_other(tmp_path):
    edit(copy_case("grouped_deconv", tmp_path / "cases", "bad_header") / "case.md", "kind =", "knd =")
    edit(copy_case("grouped_deconv", tmp_path / "cases", "bad_code") / "model.py", "def toy", "def toy def")
    selected = "bad_header or bad_code or grouped_deconv"
    ended, report = run_cases(
        tmp_path, "--sdk", "11_00_07_00", "--soc", "am68a", "--cases", tmp_path / "cases", "-k", selected
    )
    assert ended.status == 1
    assert "knd: unknown key" in ended.out
    assert {r["case"]: r["verdict"] for r in report["results"]} == {
        "bad_code": "INCONCLUSIVE",
        "grouped_deconv": "PREDICTED",
    }
    assert not report["complete"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--sdk", "11_00_07_00", "--backend", "tidl"], "no registered TI tools"),
        (["--sdk", "11_00_07_00", "--tools-python", sys.executable], "goes with TIDL_TOOLS_PATH"),
        (["--sdk", "11_00_77_00"], "Nearest: 11_00_07_00"),
        (["--sdk", "11_00_07_00", "--backend", "emulated"], "Unknown backend"),
        (["--sdk", "11_00_07_00", "--cases", "nowhere"], "not a folder"),
        (["--sdk", "11_00_07_00", "--timeout", "0"], "above 0"),
        (["--sdk", "11_00_07_00", "--backend", "arm", "--flow", "tidlrt"], "has no flow"),
        (["--sdk", "11_00_07_00", "grouped_dconv"], "Nearest: grouped_deconv"),
        (["--sdk", "11_00_07_00", "grouped_deconv", "cases::nope[x]"], "no item nope[x]"),
        (["--soc", "am68a"], "Name a release"),
    ],
)
def test_a_bad_request_is_one_line_and_no_run(tmp_path, arguments, message):
    ended, report = run_cases(tmp_path, *arguments)
    assert (ended.status, report) == (2, None)
    assert message in ended.err
    assert len(ended.err.strip().splitlines()) == 1


def test_once_any_tools_are_set_up_a_missing_release_is_an_error(tmp_path, double):
    register(double)
    ended, _ = run_cases(tmp_path, "--sdk", "11_00_07_00")
    assert (ended.status, "no registered TI tools for 11_00_07_00" in ended.err) == (2, True)


def test_tools_in_the_environment(tmp_path, monkeypatch):
    double = Double(tmp_path / "J721S2", "11_03_00_00", runtime="1.25.0")
    monkeypatch.setenv("TIDL_TOOLS_PATH", str(double.tools))
    release = ["--sdk", "11_03_00_00", "--parent", "11_02_16_00", "depthwise_wide_pad", "-k", "8bit"]

    _, report = run_cases(tmp_path, *release, "--tools-python", double.python)
    assert [(r["soc"], r["backend"], r["verdict"]) for r in report["results"]] == [("am68a", "tidl", "FIXED")]
    assert "11_03_00_00 is not in the table; its parent is 11_02_16_00." in report["notes"]

    ended, _ = run_cases(tmp_path, *release, "--soc", "all")
    assert (ended.status, "holds one release for one SoC" in ended.err) == (2, True)

    ended, report = run_cases(tmp_path, *release)
    assert (ended.status, report["tidl_runs"], report["results"][0]["verdict"]) == (1, 0, "INCONCLUSIVE")
    assert "has a stock onnxruntime" in ended.out


def test_pad_then_maxpool_goes_from_right_to_wrong_on_the_real_runtimes(tmp_path):
    releases = ["--sdk", "11_01_06_00,11_02_13_00", "--backend", "arm", "--soc", "am68a"]
    unrecorded = copy_case("ort_pad_maxpool_wrong", tmp_path / "cases", "unrecorded")
    ended, report = run_cases(
        tmp_path, *releases, "--cases", unrecorded, "unrecorded", "ort_pad_maxpool_wrong", "grouped_deconv"
    )
    assert [(r["case"], r["runtime"], r["outcome"]["kind"], r["verdict"]) for r in report["results"]] == [
        ("grouped_deconv", None, None, "NOT_RUN"),
        ("grouped_deconv", None, None, "NOT_RUN"),
        ("ort_pad_maxpool_wrong", "1.15.0", "ok", "PASS"),
        ("ort_pad_maxpool_wrong", "1.23.0", "wrong-output", "KNOWN"),
        ("unrecorded", "1.15.0", "ok", "PASS"),
        ("unrecorded", "1.23.0", "wrong-output", "REGRESSED"),
    ]
    assert "ort_pad_maxpool_wrong: ok on 11_01_06_00 -> wrong-output on 11_02_13_00" in ended.out


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_leaves_no_process_and_no_scratch_folder(tmp_path, double, stop):
    register(double.misbehave(fault("hang")))
    # `--cases DIR` as two words also shows that the plugin loads when pytest takes DIR for a test path.
    cases = copy_case("grouped_deconv", tmp_path / "cases").parent
    arguments = ["--sdk", "09_02_09_00", "--cases", cases, "--report", tmp_path / "run.json"]
    arguments += ["-k", "grouped_deconv", "-p", "no:cacheprovider"]
    with subprocess.Popen(
        [sys.executable, "-m", "pytest", *arguments], cwd=ROOT, stdout=subprocess.DEVNULL
    ) as run:
        try:
            eventually(lambda: len(double.hung_processes) == 3)
        finally:
            run.send_signal(stop)
    assert run.returncode == (-stop if stop == signal.SIGKILL else pytest.ExitCode.INTERRUPTED)
    assert (tmp_path / "run.json").exists() is (stop != signal.SIGKILL)
    eventually(lambda: not any(map(is_alive, double.hung_processes)), seconds=10)
    assert not Path(double.sessions[-1]["folder"]).exists()


def test_options_of_a_run_need_sdk():
    status = pytest.main(
        ["--backend", "tidl", "--capture=sys", "-p", "tidl_regress.pytest_plugin", "--noconftest"]
    )
    assert status == pytest.ExitCode.USAGE_ERROR


def test_a_report_is_written_through_a_link(tmp_path):
    (tmp_path / "link.json").symlink_to("real.json")
    command("run", "--capture=sys", "--sdk", "9.2", "--report", tmp_path / "link.json", "grouped_deconv")
    assert (tmp_path / "link.json").is_symlink()
    assert "grouped_deconv" in (tmp_path / "real.json").read_text()
