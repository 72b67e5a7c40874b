"""The config-file flow: TI's importer, then its test bench. Both exit with 0 after most failures."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx

from tidl_regress.backends.base import Run
from tidl_regress.backends.sandbox import Ending, error_at
from tidl_regress.backends.tidl.identity import DEVICE_CONFIG, PLANNER
from tidl_regress.backends.tidl.import_config import Settings, import_settings, write_config
from tidl_regress.backends.tidl.traces import BASE_NAME
from tidl_regress.backends.tidl.workspace import Workspace
from tidl_regress.compare import Frames
from tidl_regress.errors import BrokenInstall, Unavailable
from tidl_regress.graphs.shapes import real_inputs, sizes_of
from tidl_regress.job import Job
from tidl_regress.logs import failures
from tidl_regress.outcome import Kind, Outcome, Placement, Stage

IMPORTER = "tidl_model_import.out"
TEST_BENCH = "PC_dsp_test_dl_algo.out"
BOARD_TEST_BENCHES = ("TI_DEVICE_armv8_test_dl_algo_host_rt.out", "TI_DEVICE_a72_test_dl_algo_host_rt.out")
NETWORK, DESCRIPTOR_PREFIX = "model_tidl_net.bin", "model_tidl_io_"
DESCRIPTOR = f"{DESCRIPTOR_PREFIX}1.bin"
INPUTS = "inputs.bin"

INFERENCE_READS: tuple[str, ...] = (INPUTS, "board.cfg")
INFERENCE_WRITES = "outputs.bin"


def compile_model(workspace: Workspace) -> Run:
    if not (workspace.tools / IMPORTER).is_file():
        raise BrokenInstall(f"The tools for {workspace.target} lack {IMPORTER}, which --flow tidlrt runs.")
    _output_shapes(workspace.job.model)  # better to refuse before the compile than after
    config = workspace.artifacts / "import.cfg"
    settings = {
        **import_settings(workspace.job, workspace.target.release),
        **_raw_inputs(workspace),
        "inData": workspace.folder / INPUTS,
        "inputNetFile": workspace.folder / "model.onnx",
        "outputNetFile": workspace.artifacts / NETWORK,
        "outputParamsFile": workspace.artifacts / DESCRIPTOR_PREFIX,
        # The defaults of these four point into an SDK's source tree.
        "tidlStatsTool": workspace.tools / TEST_BENCH,
        "perfSimTool": workspace.tools / PLANNER,
        "perfSimConfig": workspace.tools / DEVICE_CONFIG,
        "graphVizTool": workspace.tools / "tidl_graphVisualiser.out",
    }
    if workspace.target.release.since("11.2"):
        settings["ncTempInfoDir"] = workspace.folder
    write_config(config, settings)
    ending = workspace.compile(command=[str(workspace.tools / IMPORTER), str(config)])
    if line := failures.first_line(ending.log, failures.NOT_CALIBRATED):
        raise BrokenInstall(f"The importer for {workspace.target} skipped calibration: {line}")
    failure = ending.failure(Stage.COMPILE)
    if not failure or failure.kind is Kind.COMPILE_ERROR:
        line = failures.compile_failure(ending.log) or failures.first_line(
            ending.log, failures.PROGRAM_FAILED
        )
        failure = error_at(Stage.COMPILE, line) if line else failure or _unwritten(workspace.artifacts)
    # There is no Arm to fall back on: the importer takes every node, or fails.
    placement = None if failure else Placement((tuple(node.name for node in workspace.job.model.graph.node),))
    return Run((), failure, placement, log=ending.whole_log, compile_seconds=ending.seconds)


def inference(workspace: Workspace, stage: Stage) -> dict[str, Any]:
    if stage is Stage.BOARD:
        return {"command": _test_bench(workspace, "board.cfg", {}), "programs": BOARD_TEST_BENCHES}
    return {"command": _test_bench(workspace, "host.cfg", _private_buffers(workspace))}


def outputs(job: Job, placement: Placement, log: str, folder: Path, stage: Stage) -> Frames | Outcome:
    if line := failures.first_line(log, (*failures.INFERENCE_FAILED, *failures.PROGRAM_FAILED)):
        return error_at(stage, line)
    path, shapes, frames = folder / INFERENCE_WRITES, _output_shapes(job.model), len(job.inputs)
    sizes = [math.prod(shape) for shape in shapes.values()]
    written, expected = path.stat().st_size if path.is_file() else 0, 4 * sum(sizes) * frames
    if written != expected:
        detail = f"{path.name} holds {written} bytes, expected {expected}"
        # Whole frames that are missing or doubled are no sign of another shape.
        is_reshaped = written % (4 * frames) == 0 and written % (4 * sum(sizes) or 1) != 0
        return Outcome(Kind.WRONG_SHAPE, stage, detail) if is_reshaped else error_at(stage, detail)
    return [
        {
            name: values.reshape(shape)
            for (name, shape), values in zip(
                shapes.items(), np.split(row, np.cumsum(sizes)[:-1]), strict=True
            )
        }
        for row in np.fromfile(path, "<f4").reshape(frames, -1)
    ]


def trace(workspace: Workspace) -> Ending:
    tracing = {
        "writeTraceLevel": 3,
        "traceDumpBaseName": workspace.traces / BASE_NAME,
        **_private_buffers(workspace),
    }
    return workspace.stage("trace", command=_test_bench(workspace, "trace.cfg", tracing))


def _test_bench(workspace: Workspace, config: str, extra: Settings) -> list[str]:
    """Paths are relative, so that they hold on a board. The folder is new, so no output is appended to."""
    settings = {
        "netBinFile": f"{workspace.artifacts.name}/{NETWORK}",
        "ioConfigFile": f"{workspace.artifacts.name}/{DESCRIPTOR}",
        **_raw_inputs(workspace),
        "outData": INFERENCE_WRITES,
        "writeOutput": 2,  # dequantised, dense float32
        "postProcType": 0,
    }
    write_config(workspace.folder / config, settings | extra)
    return [str(workspace.tools / TEST_BENCH), f"s:{config}"]


def _raw_inputs(workspace: Workspace) -> Settings:
    """Each input in turn, frame after frame."""
    names = [value.name for value in real_inputs(workspace.job.model)]
    with (workspace.folder / INPUTS).open("wb") as file:
        file.writelines(frame[name].tobytes() for frame in workspace.job.inputs for name in names)
    return {"inFileFormat": 1, "inData": INPUTS, "numFrames": len(workspace.job.inputs)}


def _private_buffers(workspace: Workspace) -> Settings:
    return {"tempBufferDir": workspace.folder} if workspace.target.release.since("11.2") else {}


def _output_shapes(model: onnx.ModelProto) -> dict[str, tuple[int, ...]]:
    shapes = {}
    for value in model.graph.output:
        if (sizes := sizes_of(value)) is None:
            raise Unavailable(
                f"the config-file flow writes bare numbers, and {value.name} has no fixed shape"
            )
        shapes[value.name] = sizes
    return shapes


def _unwritten(artifacts: Path) -> Outcome | None:
    for path in (artifacts / NETWORK, artifacts / DESCRIPTOR):
        if not (path.is_file() and path.stat().st_size):
            return error_at(Stage.COMPILE, f"{path.name} was not written")
    return None
