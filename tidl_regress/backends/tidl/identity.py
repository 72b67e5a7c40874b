"""Checks that an install is whole, and is the release and SoC that it is said to be.

No probe covers every release, so each is used where it exists. The binaries are hashed, never inspected.
"""

import contextlib
import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from tidl_regress.backends.sandbox import Sandbox
from tidl_regress.backends.tidl.installs import Install
from tidl_regress.errors import BrokenInstall, UserError
from tidl_regress.logs.signature import without_colour
from tidl_regress.targets import RELEASES, Target, find_soc, release_id
from tidl_regress.targets.table import numbers

EMULATOR, EMULATOR_LINK = "libvx_tidl_rt.so", "libvx_tidl_rt.so.1.0"
PLANNER, DEVICE_CONFIG = "ti_cnnperfsim.out", "device_config.cfg"
NEEDED_FILES = (
    "tidl_model_import_onnx.so",
    "libtidl_onnxrt_EP.so",
    EMULATOR,
    "PC_dsp_test_dl_algo.out",
    PLANNER,
    DEVICE_CONFIG,
)
PROVIDERS = ("TIDLCompilationProvider", "TIDLExecutionProvider")
DECLARE_SOURCE_BUILD = (
    "Tools that make no memory plan are refused. If these are a build of TI's published source, "
    "declare that with --no-planner. If not, unpack TI's tarball again."
)
KERNELS_VARIABLE = "TIDL_RT_AVX_REF"

# TI's guide spells the first of them versions.txt.
_RELEASE_KEYS = {"version.txt": "BRANCH", "versions.txt": "BRANCH", "version.yaml": "release_id"}
# Seen in real artifacts and in TI's own device_config.cfg for AM69A. Other ids are not sourced.
_SOCS_BY_DEVICE_ID = {"0": {"am68pa"}, "1": {"am68a", "am69a"}, "4": {"am62a", "am67a"}}
# As TI ships them with 11.2. They tell apart the SoCs that share an id.
_SOCS_BY_MSMC_SIZE = {"3872": "am68a", "3072": "am69a", "1024": "am62a", "2048": "am67a"}


def file_faults(install: Install, target: Target, called: str = "") -> Iterator[BrokenInstall]:
    """`called` is a name for the folder, where its path would tell the reader nothing."""
    tools, called = install.tools, called or str(install.tools)
    if not tools.is_dir():
        yield BrokenInstall(
            f"{called} is not a folder.", "It should be the tidl_tools folder of TI's tarball."
        )
        return
    missing = [name for name in NEEDED_FILES if not (tools / name).is_file()]
    if missing == [PLANNER] and not install.no_planner:
        yield BrokenInstall(f"{called} lacks {PLANNER}, the memory planner.", DECLARE_SOURCE_BUILD)
    elif missing := [name for name in missing if name != PLANNER or not install.no_planner]:
        way_out = "" if install.no_planner else "Unpack TI's tarball again."
        yield BrokenInstall(f"{called} lacks {', '.join(missing)}.", way_out)
    for name, stated in stated_releases(tools).items():
        if other := _other_release(stated, target):
            yield BrokenInstall(f"{name} says that these tools are {other}, not {target.release}.")
    if (socs := _socs(tools)) and target.soc.name not in socs:
        yield BrokenInstall(
            f"The tools in {called} are built for {' or '.join(sorted(socs))}, not {target.soc}."
        )


def soc_doubt(tools: Path, target: Target) -> str | None:
    """Users edit the size, so it is a hint and never a fault."""
    size = _setting(tools / DEVICE_CONFIG, "MSMCSIZE_KB")
    other = _SOCS_BY_MSMC_SIZE.get(size) if target.release.since("11.2") else None
    if other != target.soc.name and other in _socs(tools):
        return f"{DEVICE_CONFIG} has MSMCSIZE_KB = {size}, which TI ships for {other}, not {target.soc}."
    return None


def stated_releases(tools: Path) -> dict[str, str]:
    """The release that each of the folder's files names, by file. Most releases have no such file."""
    stated = {name: release_id(_setting(tools / name, key)) for name, key in _RELEASE_KEYS.items()}
    return {name: release for name, release in stated.items() if release}


def runtime_fault(sandbox: Sandbox, install: Install, target: Target) -> BrokenInstall | None:
    release = target.release
    if missing := [provider for provider in PROVIDERS if provider not in sandbox.providers]:
        return BrokenInstall(
            f"{install.python} has a stock onnxruntime {sandbox.runtime}, without {' or '.join(missing)}.",
            "Name the Python that has TI's onnxruntime_tidl wheel, with --tools-python.",
        )
    paired = [release.runtime, *release.row.get("other_runtimes", ())]
    if release.runtime_assumed or numbers(sandbox.runtime)[:2] in {numbers(each)[:2] for each in paired}:
        return None
    return BrokenInstall(
        f"{install.python} has ONNX Runtime {sandbox.runtime}, and {release} comes with "
        f"{' or '.join(paired)}.",
        "Install that release's wheel.",
    )


def release_notes(compile_log: str, target: Target) -> list[str]:
    """Raises BrokenInstall if the log names a release that these tools cannot be."""
    stated = re.search(r"TIDL Tools Version *\| *(\S+)", without_colour(compile_log))
    if not (other := _other_release(stated[1] if stated else "", target)):
        return []
    declared = target.release
    # A backport is numbered next to the release that it carries, and which number it prints is not known.
    *line, patch = numbers(other)[:3]
    is_neighbour = numbers(declared.id)[:3] in {(*line, patch - 1), (*line, patch + 1)}
    is_carried = is_neighbour and declared.row.get("kind") == "backport"
    is_unchanged = declared.line == (12, 0) and other == "11_02_04_00"  # in the source of SDK 12.0
    # A second build of a release is registered under an id of its own, with that release as its parent.
    is_rebuilt = not (declared.row or declared.parent_inferred) and other == str(declared.parent)
    if is_carried or is_unchanged or is_rebuilt:
        return [f"the compile log names {other}; that these tools are {declared} is as declared"]
    raise BrokenInstall(f"The compile log says that these tools are {other}, not {declared}.")


def other_kernels() -> str | None:
    """The user's choice of the emulator's kernels, unless it is TI's default."""
    chosen = os.environ.get(KERNELS_VARIABLE, "1")
    return None if chosen == "1" else f"{KERNELS_VARIABLE}={chosen}"


def fingerprint(install: Install, sandbox: Sandbox) -> str:
    """Of what decides a result: the tools' programs, libraries and settings, and the wheel's libraries."""
    tools = [path for pattern in ("*.so", "*.out", "*.cfg") for path in install.tools.glob(pattern)]
    digest = hashlib.sha256(os.fsencode(sandbox.runtime + (other_kernels() or "")))
    for path in filter(Path.is_file, [*sorted(tools), *sorted(sandbox.package.glob("capi/*.so"))]):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _setting(path: Path, key: str) -> str:
    text = path.read_text("utf-8-sig", "replace") if path.is_file() else ""
    match = re.search(rf"^\s*{key}\s*[=:]\s*['\"]?([\w.-]+)", text, re.M)
    return match[1] if match else ""


def _other_release(stated: str, target: Target) -> str | None:
    found, declared = release_id(stated), target.release
    if found is None or found in {declared.id, declared.binaries}:
        return None
    # A build may print a number that is no release's. Within its own code line that proves nothing.
    if found not in RELEASES and declared.row and numbers(found)[:2] == declared.line:
        return None
    if found in RELEASES and RELEASES[found].binaries == declared.binaries:
        return None
    return found


def _socs(tools: Path) -> set[str]:
    """Those that the tools may be built for. Empty where no file says."""
    with contextlib.suppress(UserError):
        return {find_soc(_setting(tools / "version.yaml", "target_device")).name}
    return _SOCS_BY_DEVICE_ID.get(_setting(tools / DEVICE_CONFIG, "DEVICE_NAME"), set())
