"""What changes in a job on its way to TI's tools, and what a reader must be told of that."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from tidl_regress.backends.tidl.identity import other_kernels
from tidl_regress.job import Job
from tidl_regress.options import NAME_LISTS, Options, OptionValue
from tidl_regress.outcome import Flow
from tidl_regress.targets import Release

_TOPK_BITS = "advanced_options:use16BitForTopK"
_LOG_FILE = "advanced_options:log_file_name"
_GRAPH_LEVEL = "advanced_options:graph_optimization_level"


def options_for_tools(job: Job, plain: Mapping[str, str], folder: Path) -> Options:
    """With the `plain` names that the tools see, and with copies in `folder` of the files that they name."""
    tidl = {name: value for name, value in job.options.tidl.items() if name != _LOG_FILE}
    for option in tidl.keys() & NAME_LISTS:
        tidl[option] = ", ".join(plain.get(name, name) for name in job.options.listed(option))
    renamed = {f'"{old}"'.encode(): f'"{new}"'.encode() for old, new in plain.items()}
    for option, content in job.files.items():
        copy = folder / f"{option.partition(':')[2]}.prototxt"
        copy.write_bytes(re.sub(rb'"[^"\n]*"', lambda name: renamed.get(name[0], name[0]), content))
        tidl[option] = str(copy)
    return replace(job.options, tidl=tidl)


def provider_options(options: Options, release: Release, frames: int) -> dict[str, OptionValue]:
    """All but the folders. What is added here is no part of a job, so it makes no observation stale."""
    return {
        "debug_level": 1,  # before 10.0 the reasons for a refusal are printed only from this level
        # 11_02_04_00 gives it no default, and reads whatever was in memory.
        **({_TOPK_BITS: 0} if release.since("11.2") else {}),
        **{name: value for name, value in options.tidl.items() if name != _LOG_FILE},
        # With fewer calls than this the tools write no binaries, and say nothing.
        "advanced_options:calibration_frames": frames,
    }


def notes_on(job: Job, release: Release) -> Iterator[str]:
    given = job.options.tidl
    if given.get(_LOG_FILE):
        yield f"{_LOG_FILE} is not passed on, since it would take the errors out of the log"
    if _GRAPH_LEVEL in given and release.id == "11_02_04_00":
        yield f"{release} does not read {_GRAPH_LEVEL}; ONNX Runtime's own optimiser is --optimiser"
    is_pinned = release.since("11.2") and job.options.flow is Flow.ONNXRT and _TOPK_BITS not in given
    if is_pinned and any(node.op_type == "TopK" for node in job.model.graph.node):
        yield f"compiled with {_TOPK_BITS}=0; set it in your own script too, since 11_02_04_00 has no default"
    if kernels := other_kernels():
        yield f"emulated with {kernels}, which is not TI's default"
