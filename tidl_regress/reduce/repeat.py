"""Repeats the failure of toy.onnx. It needs only Python 3.6, numpy and onnxruntime.

    TIDL_TOOLS_PATH=... LD_LIBRARY_PATH=... python3 repeat.py [MODEL]

options.json says how the model is run and what went wrong. Where that was a command of the reporter's own,
give the command, with {} for the model:

    python3 repeat.py ./compile.sh {}

Exits 1 if the failure shows, 0 if the model passes, and 2 if something else goes wrong.
"""

import contextlib
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROVIDERS = {"compile": "TIDLCompilationProvider", "host": "TIDLExecutionProvider"}


def run_stage(setup: Any, stage: str, model: Path) -> None:
    """In a process of its own, since TI's tools cannot compile and infer in one."""
    import numpy
    import onnxruntime

    stacks = dict(numpy.load(str(model.with_suffix(".inputs.npz"))))
    frames = [{name: data[at, ...] for name, data in stacks.items()} for at in range(setup["frames"])]
    session_options = onnxruntime.SessionOptions()
    if not setup["optimiser"]:
        session_options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    providers = ["CPUExecutionProvider"]
    options: Any = [{}]
    if setup["runs_on"] == "tidl":
        tidl: Any = {"artifacts_folder": Path("artifacts").resolve()}
        if stage == "compile":
            tidl.update(setup["compile_options"], tidl_tools_path=os.environ["TIDL_TOOLS_PATH"])
        providers.insert(0, PROVIDERS[stage])
        options.insert(0, {name: str(value) for name, value in tidl.items()})
    session = onnxruntime.InferenceSession(
        str(model), sess_options=session_options, providers=providers, provider_options=options
    )
    session.disable_fallback()
    if setup["runs_on"] == "tidl" and PROVIDERS["host"] not in session.get_providers():
        raise RuntimeError(PROVIDERS[stage] + " did not start, and ONNX Runtime fell back to the CPU")
    if setup["runs_on"] == "tidl" or stage == "host":
        results = [session.run(None, frame) for frame in frames]
        names = [output.name for output in session.get_outputs()]
        outputs: Any = {name: [result[at] for result in results] for at, name in enumerate(names)}
        numpy.savez(stage, **outputs)
    Path(stage + ".done").touch()


def supervised(command: Any, timeout: float, **settings: Any) -> Any:
    """The exit status, or None for a hang; and the log."""
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True, **settings)
        try:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(timeout)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        log.seek(0)
        said = log.read().decode(errors="replace")
    print(said, end="")
    return process.returncode, said


def judge_outputs(seen: Any, expected: Any, setup: Any) -> str:
    """By measure.py, which is tidl-regress's own."""
    distance, limit = runpy.run_path(str(HERE / "measure.py"))["distance"], setup["limit"]
    found = [
        distance(name, list(seen[name]), list(right), setup["meanings"].get(name))
        for name, right in expected.items()
    ]
    for each in found:
        print(f"{each.detail}, limit {limit:g}")
    if any(each.wrong_shape for each in found):
        return "wrong-shape"
    return "ok" if all(each.error <= limit for each in found) else "wrong-output"


def observe(setup: Any, model: Path, folder: Path) -> Any:
    """What went wrong or "ok", and the log."""
    import numpy

    (folder / "artifacts").mkdir()
    whole_log = ""
    for stage in PROVIDERS:
        command = [sys.executable, "-u", str(HERE / "repeat.py"), "--stage", stage, str(model)]
        environment = dict(os.environ, TIDL_RT_ONNX_VARDIM="1")
        status, log = supervised(command, setup["timeout"], cwd=str(folder), env=environment)
        whole_log += log
        is_done = (folder / (stage + ".done")).exists()
        if not is_done and (status is None or status < 0):
            print(f"{stage}: no end" if status is None else f"{stage}: signal {-status}")
            return f"{'hang' if status is None else 'crash'} at {stage}", whole_log
        # Some releases report an error, and carry on.
        error = "compile-error at compile" if stage == "compile" else "runtime-error at host"
        if not is_done or (setup["failure"] == error and holds(log, setup["log_words"])):
            return error, whole_log
    with numpy.load(str(folder / "host.npz")) as seen:
        kind = judge_outputs(seen, numpy.load(str(model.with_suffix(".expected.npz"))), setup)
    if kind == "ok" and setup["runs_on"] == "tidl" and not list(folder.glob("artifacts/*.bin")):
        is_on_arm = (folder / "artifacts/allowedNode.txt").read_text().split()[:1] in ([], ["0"])
        return ("fallback" if is_on_arm else "compile-error") + " at compile", whole_log
    return ("ok" if kind == "ok" else kind + " at host"), whole_log


def holds(log: str, lines: Any) -> bool:
    """Whether each line's words are in the log, in their order."""
    for words in lines:
        rest = iter(re.findall(r"[^\W_]+", log))
        if not all(part in rest for part in re.findall(r"[^\W_]+", words)):
            return False
    return bool(lines)


def main(arguments: Any) -> int:
    setup = json.loads((HERE / "options.json").read_text())
    if arguments[:1] == ["--stage"]:
        run_stage(setup, arguments[1], Path(arguments[2]))
        return 0
    if setup["runs_on"] == "command":
        if not arguments:
            print(__doc__)
            return 2
        status, log = supervised(
            [part.replace("{}", str(HERE / "toy.onnx")) for part in arguments], setup["timeout"]
        )
        seen = f"exit status {128 - status if status < 0 else status}" if status else "ok"
        seen = f"no end after {setup['timeout']:g} s" if status is None else seen
    else:
        # TI's tools put this path into shell commands, so it is kept plain.
        folder = Path(tempfile.mkdtemp(dir="/tmp"))
        try:
            seen, log = observe(
                setup, Path(arguments[0]).resolve() if arguments else HERE / "toy.onnx", folder
            )
        finally:
            shutil.rmtree(str(folder))
    is_same = seen == setup["failure"] and (not setup["log_words"] or holds(log, setup["log_words"]))
    print(("Repeated: " if is_same else "Not repeated: ") + seen)
    return 1 if is_same else 0 if seen == "ok" else 2


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
