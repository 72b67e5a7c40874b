"""Checks an install from its files up to a real run, and says how to mend each fault."""

import os
import re
import shlex
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tidl_regress.backends.tidl import identity
from tidl_regress.backends.tidl.backend import TidlBackend, tools_environment
from tidl_regress.backends.tidl.installs import Install
from tidl_regress.errors import BrokenInstall
from tidl_regress.harness.runner import Runner
from tidl_regress.outcome import Flow
from tidl_regress.targets import Target

SHARED_MEMORY = Path("/dev/shm")
# ResNet-18 is reported to die in Docker's 64 MiB, and to compile in 1 GiB.
TOO_LITTLE, ENOUGH = 64 << 20, 1 << 30
_PACKAGES = {
    "libyaml-cpp": "libyaml-cpp-dev",
    "libglib-2.0": "libglib2.0-dev",
    "libcgraph": "graphviz",
    "libgvc": "graphviz",
}


@dataclass(frozen=True)
class CheckResult:
    check: str
    level: Literal["ok", "warning", "fault"]
    text: str
    mend: str = ""


def examine_shared_memory() -> Iterator[CheckResult]:
    mend = "In Docker, start the container with --shm-size=4096m, as TI's script does."
    if not os.access(SHARED_MEMORY, os.W_OK):
        yield CheckResult("/dev/shm", "fault", "It is missing or read-only, and the emulator needs it.", mend)
        return
    free = shutil.disk_usage(SHARED_MEMORY).free
    text = f"{free >> 20} MiB are free."
    if free >= ENOUGH:
        yield CheckResult("/dev/shm", "ok", text)
    else:
        text += " The emulator keeps its buffers there, and dies of a bus error when they do not fit."
        yield CheckResult("/dev/shm", "fault" if free <= TOO_LITTLE else "warning", text, mend)
    if buffers := len(list(SHARED_MEMORY.glob("vashm_buff_*"))):
        yield CheckResult(
            "/dev/shm",
            "warning",
            f"Buffers of emulators that are running or were killed: {buffers}.",
            f"When none is running: rm {SHARED_MEMORY}/vashm_buff_*",
        )


def examine(install: Install, target: Target, timeout: float) -> Iterator[CheckResult]:
    """Stops where a fault leaves nothing further to learn."""
    named = f"{install.release} --soc {install.soc}"
    reinstall = f"tidl-regress tools install {named} --force" if install.fetched else None
    if faults := list(identity.file_faults(install, target)):
        mend = reinstall or (
            f"Put the tools for {target} there, or run `tidl-regress tools remove {named}` "
            "and add the folder as what it is."
        )
        yield from (CheckResult("files", "fault", str(fault), mend) for fault in faults)
        return
    yield from _files(install)
    yield _release(install, target)
    if doubt := identity.soc_doubt(install.tools, target):
        yield CheckResult("soc", "warning", doubt, "Unless you changed that size, check the tarball's SoC.")
    yield from _libraries(install, target)
    with Runner(TidlBackend({target: install}, timeout)) as runner:
        try:
            runtime = runner.backend.tools(target).runtime
        except BrokenInstall as error:
            add_again = (
                f"tidl-regress tools add {named} {shlex.quote(str(install.tools))} --tools-python PATH"
            ) + " --no-planner" * install.no_planner
            mend = _runtime_mend(error.said, target) or reinstall or add_again
            yield CheckResult("providers", "fault", str(error), mend)
            return
        yield CheckResult(
            "providers", "ok", f"ONNX Runtime {runtime} has {' and '.join(identity.PROVIDERS)}."
        )
        for flow in sorted(runner.backend.flows):
            yield _model(runner, target, flow, reinstall)


def _files(install: Install) -> Iterator[CheckResult]:
    tools, findings = install.tools, []
    programs = [tools / name for name in identity.NEEDED_FILES if name.endswith(".out")]
    if install.no_planner:
        programs.remove(tools / identity.PLANNER)
    if inert := [str(path) for path in programs if not os.access(path, os.X_OK)]:
        text = f"Not executable: {', '.join(Path(path).name for path in inert)}."
        findings.append(CheckResult("files", "fault", text, shlex.join(["chmod", "+x", *inert])))
    if not (tools / identity.EMULATOR_LINK).exists():
        mend = shlex.join(["ln", "-sf", identity.EMULATOR, str(tools / identity.EMULATOR_LINK)])
        text = f"The link {identity.EMULATOR_LINK}, which TI's set-up adds, is missing."
        findings.append(CheckResult("files", "warning", text, mend))
    yield from findings or [
        CheckResult("files", "ok", "The compiler, the emulator and their helpers are there.")
    ]
    if install.no_planner:
        text = f"Declared to have none. Results are {install.origin.words}, and never qualify a release."
        yield CheckResult("planner", "ok", text)


def _release(install: Install, target: Target) -> CheckResult:
    stated = identity.stated_releases(install.tools)
    text = " ".join(f"{name} says {release}." for name, release in stated.items())
    return CheckResult(
        "release", "ok", text or f"No file names a release, so {target.release} is as declared."
    )


def _libraries(install: Install, target: Target) -> Iterator[CheckResult]:
    if not shutil.which("ldd"):
        yield CheckResult(
            "libraries", "warning", "Not checked, for want of ldd.", "sudo apt install libc-bin"
        )
        return
    users: dict[str, list[str]] = defaultdict(list)
    for path in sorted([*install.tools.glob("*.so"), *install.tools.glob("*.out")]):
        listed = subprocess.run(
            ["ldd", str(path)],
            env={**os.environ, **tools_environment(install), "LC_ALL": "C"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        ).stdout
        for library, version in re.findall(r"(\S+) => not found|version `(\S+)' not found", listed):
            users[library or version].append(path.name)
    for missing, names in users.items():
        # The graph drawers and the libraries of other runtimes may fail without harm.
        needed = any(name in identity.NEEDED_FILES for name in names)
        text = f"{missing} is not found, for {', '.join(dict.fromkeys(names))}."
        yield CheckResult("libraries", "fault" if needed else "warning", text, _library_mend(missing, target))
    if not users:
        yield CheckResult("libraries", "ok", "ldd reports none missing.")


def _library_mend(missing: str, target: Target) -> str:
    if missing == identity.EMULATOR_LINK:
        return f"Link it to {identity.EMULATOR}, in the tools' folder."
    package = next((package for start, package in _PACKAGES.items() if missing.startswith(start)), None)
    ubuntu = next(each.row["ubuntu"] for each in target.release.lineage if "ubuntu" in each.row)
    if package:
        return f"sudo apt install {package}  # TI builds this release for Ubuntu {ubuntu}"
    return f"Install a package that has it, or use Ubuntu {ubuntu}, for which TI builds this release."


def _runtime_mend(loader_said: str, target: Target) -> str | None:
    """Where the system is at fault, so that installing again would change nothing."""
    missing = re.search(r"version `(\S+)' not found|(\S+): cannot open shared object", loader_said)
    return _library_mend(missing[1] or missing[2], target) if missing else None


def _model(runner: Runner, target: Target, flow: Flow, reinstall: str | None) -> CheckResult:
    try:
        runner.tools(target, flow)
    except BrokenInstall as error:
        if flow is not Flow.ONNXRT:  # not every tarball is known to have its programs
            return CheckResult(flow, "warning", str(error), f"This matters to --flow {flow} only.")
        mend = "Mend the faults above, if any. `tidl-regress triage LOG` names the known causes in a log."
        return CheckResult(flow, "fault", str(error), mend + (f" Or: {reinstall}" if reinstall else ""))
    return CheckResult(flow, "ok", "A known-good model compiles, is offloaded and gives the right outputs.")
