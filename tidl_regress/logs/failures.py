"""The lines by which TI's tools say that something failed. Exit statuses often do not."""

import re
from collections.abc import Iterable

from tidl_regress.logs.signature import without_colour

BROKEN_INSTALL = (
    "cannot open shared object file",
    "Version compatibility check failed",
    "Skipping Performance Simulation",
)
# It carries a code that is harmless in the float pass, where the words are others.
NO_MEMORY_PLAN = "Network compiler returned with error"
_NO_PLANNER = "Couldn't open perfSimTool file"
_PLANNER_FAILED = "Network Compiler failed to execute"
PLANNING_FAILED = (NO_MEMORY_PLAN, _NO_PLANNER, _PLANNER_FAILED, "perfSimInfo.bin")
_STEP_FAILED = "- Failed in function"
LEFT_TIDL = ("Falling back to", "Entire model will run on ARM")
COMPILE_FAILED = (
    "TIDL Compute Import Failed",
    "Could not get supported nodes for compilation",
    "Failed to run calibration pass",
    _PLANNER_FAILED,
    NO_MEMORY_PLAN,
    "Unable to create TIDL subgraph",
    _STEP_FAILED,
    "FATAL ERROR",
    "artifacts_folder is not empty",
)
INFERENCE_FAILED = (
    "TIDL Compute Invoke Failed",
    "Unable to open network file",
    "Verifying TIDL graph ... Failed",
    "Running TIDL graph ... Failed",
    "TIVX_CMD_NODE_CREATE failed",
    "Expected version -",
    "does not match size of sTIDL_IOBufDesc_t",
    "VX_ZONE_ERROR",
)
# The programs of the config-file flow print these, go on, and exit with 0.
NOT_CALIBRATED = ("Couldn't open inData file", "Couldn't open tidlStatsTool file")
PROGRAM_FAILED = (
    "to fill the input tensor, Filling it with zero",
    "file for reading",
    "file for writing",
    "Results are all random",
    "Error Type: TIDL_E",
    "Invalid Error Type",
    # The shell's words on a program that the importer started.
    "Segmentation fault",
    "Illegal instruction",
    "Bus error",
    "core dumped",
)
HARMLESS = (
    "VX_ZONE_ERROR:Enabled",
    "Globally Enabled",
    "Globally Disabled",
    "VX_ZONE_ERROR:[tivxObjectDeInit",
    "no elements found in que",  # a VX_ZONE_ERROR of every successful inference on SDK 11.1
    "Network not identified as Object Detection network",
    "Skipping Runtimes GraphViz",
    "TIDL_E_DATAFLOW_INFO_NULL",
)

_ERROR_COUNT = re.compile(r"(?:Warnings and|WARNINGS) +0*[1-9]\d* +(?:Errors|ERRORS)")
_PARSING = re.compile(r"\[Parsing Started\].*?\[Parsing Completed\]", re.S)
_TELLING = re.compile(r"error|fail|unsupported|not supported|segmentation|abort|overflow", re.I)


def lines(log: str) -> list[str]:
    """The log's lines without colour, less those that only look like errors."""
    every = (" ".join(line.split()) for line in without_colour(log).splitlines())
    harmless = [fragment.replace(" ", "") for fragment in HARMLESS]
    return [
        line
        for line in every
        if NO_MEMORY_PLAN in line or not any(fragment in line.replace(" ", "") for fragment in harmless)
    ]


def first_line(log: str, fragments: Iterable[str]) -> str | None:
    return next((line for line in lines(log) if any(fragment in line for fragment in fragments)), None)


def install_fault(log: str) -> str | None:
    """The programs that only draw the graph are not needed for a result."""
    needed = "\n".join(line for line in log.splitlines() if "tidl_graphVisualiser" not in line)
    return first_line(needed, BROKEN_INSTALL)


def compile_failure(log: str) -> str | None:
    # A step that fails while the nodes are being chosen only leaves its node on Arm.
    log = _PARSING.sub(lambda parsing: parsing[0].replace(_STEP_FAILED, ""), log)
    counted = (line for line in lines(log) if _ERROR_COUNT.search(line))
    return first_line(log, COMPILE_FAILED) or next(counted, None)


def without_missing_plan(log: str, *, has_planner: bool, wants_plan: bool) -> str:
    """The log, less the complaints about a memory plan that was not to be expected.

    The importer also makes no plan for a network that it finds faulty. Then it does not look for the
    planner, and its complaint stays.
    """
    kept, is_excused = [], not wants_plan
    for line in log.splitlines(keepends=True):
        if _NO_PLANNER in line and not has_planner:
            is_excused = True
        elif NO_MEMORY_PLAN in line and is_excused:
            is_excused = not wants_plan
        else:
            kept.append(line)
    return "".join(kept)


def telling_lines(log: str, most: int = 8) -> list[str]:
    """What to show of a failed run: the first complaints and the last."""
    found = list(dict.fromkeys(line for line in lines(log) if _TELLING.search(line)))
    return found if len(found) <= most else [*found[: most - 2], *found[-2:]]
