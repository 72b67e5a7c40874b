"""The ONNX Runtime flow: compile, then host emulation, trusting neither until the evidence is in."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tidl_regress.backends.base import Run
from tidl_regress.backends.sandbox import Ending, error_at, read_outputs
from tidl_regress.backends.tidl.artifacts import BadArtifacts, check_binaries, read_placement
from tidl_regress.backends.tidl.handover import provider_options
from tidl_regress.backends.tidl.traces import collected_from_tmp
from tidl_regress.backends.tidl.workspace import Workspace
from tidl_regress.compare import Frames
from tidl_regress.job import Job
from tidl_regress.logs import failures
from tidl_regress.logs.signature import flatten
from tidl_regress.outcome import Outcome, Placement, Stage

INFERENCE_READS: tuple[str, ...] = ("model.onnx", "inputs.npz")
INFERENCE_WRITES = "outputs.npz"


def compile_model(workspace: Workspace) -> Run:
    options = {
        **provider_options(workspace.job.options, workspace.target.release, len(workspace.job.inputs)),
        "tidl_tools_path": workspace.tools,
        **_folders(workspace),
    }
    if workspace.target.release.since("11.2"):
        options["advanced_options:nc_temp_info_dir"] = workspace.folder
    # What the calibration calls return is the float pass, so it is dropped.
    ending = workspace.compile(**_session(workspace, "TIDLCompilationProvider", options), keep_outputs=False)
    failure, placement = ending.failure(Stage.COMPILE), None
    # The 1.7 provider ignores TIDL's status codes, so a clean exit proves nothing.
    if not failure and (line := failures.compile_failure(ending.log) or _left_tidl(ending.log)):
        failure = error_at(Stage.COMPILE, line)
    try:
        placement = read_placement(workspace.artifacts)
        check_binaries(workspace.artifacts, placement)
    except BadArtifacts as error:
        failure = failure or error_at(Stage.COMPILE, str(error))
    return Run(
        (), failure, placement, log=ending.whole_log, notes=ending.notes, compile_seconds=ending.seconds
    )


def inference(workspace: Workspace, stage: Stage) -> dict[str, Any]:
    options = _folders(workspace) if stage is Stage.HOST else {"artifacts_folder": workspace.artifacts.name}
    return {**_session(workspace, "TIDLExecutionProvider", options), "keep_outputs": True}


def outputs(job: Job, placement: Placement, log: str, folder: Path, stage: Stage) -> Frames | Outcome:
    if line := _left_tidl(log) or failures.first_line(log, failures.INFERENCE_FAILED):
        return error_at(stage, line)
    counted = re.search(r"Offloaded Nodes - (\d+)", flatten(log))
    inferred, compiled = int(counted[1]) if counted else 0, sum(map(len, placement.subgraphs))
    if inferred != compiled:
        return error_at(
            stage, f"{compiled} nodes were compiled for the C7x, and inference reports {inferred}"
        )
    return read_outputs(folder)


def trace(workspace: Workspace) -> Ending:
    request = inference(workspace, Stage.HOST)
    request["options"]["debug_level"] = "4"  # fixed-point and float traces
    with collected_from_tmp(workspace.artifacts, workspace.traces):
        return workspace.stage("trace", **request)


def _left_tidl(log: str) -> str | None:
    return failures.first_line(log, failures.LEFT_TIDL)


def _folders(workspace: Workspace) -> dict[str, object]:
    folders: dict[str, object] = {"artifacts_folder": workspace.artifacts}
    if workspace.target.release.since("11_00_06_00"):
        folders["advanced_options:temp_buffer_dir"] = workspace.folder
    return folders


def _session(workspace: Workspace, provider: str, options: Mapping[str, object]) -> dict[str, object]:
    # allowedNode.txt counts nodes after the optimiser, so both stages must agree on it.
    return {
        "provider": provider,
        "options": {name: str(value) for name, value in options.items()},
        "optimiser": workspace.job.options.optimiser,
    }
