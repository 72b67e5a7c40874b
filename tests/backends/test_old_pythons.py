"""The worker under the Pythons and runtimes of TI's oldest releases."""

import json
import subprocess
from contextlib import closing

import pytest
import uv

from tidl_regress.backends.environments import ensure_environment
from tidl_regress.backends.sandbox import Sandbox, read_outputs, scratch
from tidl_regress.compare import LIMITS, compare, measure
from tidl_regress.errors import BrokenInstall
from tidl_regress.files import cache_home
from tidl_regress.harness.runner import known_good
from tidl_regress.outcome import Kind, Stage

MEASURED = """
import runpy, sys, numpy as np
x = np.random.RandomState(0).rand(2, 32, 100)
kinds = x * 9 - 4, x / x.sum(2, keepdims=True), (x * 255).astype("uint8"), (x * 5).astype(int), x.argsort()
found = [runpy.run_path(sys.argv[1])["distance"]("y", np.roll(y, 1, 2), y, None).error for y in kinds]
"""


@pytest.mark.parametrize(("python", "runtime"), [("3.6", "1.7.0"), ("3.10", "1.14.0")])
def test_the_worker_runs_and_supervises(tmp_path, require, python, runtime):
    found = subprocess.run(
        [uv.find_uv_bin(), "python", "find", "--no-project", python], capture_output=True, text=True
    )
    interpreter = require(found.stdout.strip() or f"Python {python}", "the worker must run under it")
    folder = cache_home() / "runtimes" / f"{runtime}-python{python}"
    interpreter = ensure_environment(
        folder, interpreter, [f"onnxruntime=={runtime}", "numpy<2"], "a test runtime"
    )
    # A bundle ships the measure to this Python too.
    theirs = subprocess.check_output(
        [interpreter, "-c", MEASURED + "print(found)", measure.__file__], text=True
    )
    exec(MEASURED.replace("sys.argv[1]", repr(measure.__file__)), ours := {})
    assert json.loads(theirs) == pytest.approx(ours["found"])
    good = known_good()
    with (
        closing(Sandbox([str(interpreter)])) as sandbox,
        scratch(good.job.model, good.job.inputs, tmp_path / "kept") as at,
    ):
        assert sandbox.runtime == runtime
        assert sandbox.run("session", at, 60, optimiser=False, keep_outputs=True).failure(Stage.HOST) is None
        assert compare(read_outputs(at), good.reference).error < LIMITS[32]

        posing = sandbox.run(
            "posing",
            at,
            60,
            optimiser=False,
            keep_outputs=True,
            provider="TIDLCompilationProvider",
            options={},
        )
        assert posing.failure(Stage.COMPILE).kind is Kind.COMPILE_ERROR
        assert (
            sandbox.run("sleep", at, 0.1, command=["/bin/sleep", "60"]).failure(Stage.HOST).kind is Kind.HANG
        )
        assert sandbox.run("version", at, 60, command=[str(interpreter), "-V"]).log.startswith(
            f"Python {python}."
        )


def test_a_runtime_that_cannot_be_fetched_is_one_line_and_not_taken_for_installed(tmp_path, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "empty"))
    for _ in range(2):
        with pytest.raises(BrokenInstall, match=r"^Cannot install ONNX Runtime\. uv says: [^\n]+$"):
            ensure_environment(tmp_path / "environment", ">=3.11", ["onnxruntime==1.23.0"], "ONNX Runtime")
