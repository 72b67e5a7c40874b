"""The floor for running a toy: one ONNX Runtime session in a new Python process."""

import json
import os
import subprocess
from pathlib import Path

from tidl_regress.backends import worker
from tidl_regress.backends.sandbox import read_outputs, scratch
from tidl_regress.catalog import load_catalog
from tidl_regress.catalog.toy import toy_of
from tidl_regress.job import Job
from tidl_regress.outcome import Flow

_ONE_SESSION = "import json, runpy, sys; runpy.run_path(sys.argv[1])['run_session'](json.loads(sys.argv[2]))"


def healthy_jobs() -> list[Job]:
    """One twin of each case that has a toy."""
    cases = [case for case in load_catalog().cases.values() if case.has_toy]
    return [toy_of(case, case.variants[0].name, Flow.ONNXRT).twin.job for case in cases]


def in_fresh_process(python: Path, job: Job, keep: Path) -> None:
    """The same files and the same session as the arm backend's, with no fork."""
    request = json.dumps({"name": "session", "optimiser": job.options.optimiser, "keep_outputs": True})
    environment = {**os.environ, "OPENBLAS_NUM_THREADS": "1"}
    with scratch(job.model, job.inputs, keep) as folder:
        command = [python, "-I", "-c", _ONE_SESSION, worker.__file__, request]
        subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=True)
        if (folder / "outputs.npz").exists():
            read_outputs(folder)
