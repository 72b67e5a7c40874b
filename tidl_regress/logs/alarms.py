"""The lines that look alarming, sorted into failures, warnings of wrong results, and harmless ones."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from tidl_regress.logs import failures
from tidl_regress.logs.facts import Phase, step_at
from tidl_regress.logs.pasted import Log
from tidl_regress.logs.signature import Span

SEGFAULT = "Segmentation fault"

_NO_PLAN = "There is no memory plan, so these artifacts run only in host emulation."
# Read from the importer's source of 11_02_04_00. The run goes on after each.
_WHY_WARNING = {
    "Invalid tensor stats": "A layer's calibrated range is infinite or zero, so its scale means nothing.",
    "clipping weights!": "The layer's weights were cut to fit its scales.",
    "will be overwritten to channel dimension": "ArgMax runs on the channels, and not on the model's axis.",
    "kind of NMS operation is not supported": "Boxes are suppressed by another method than the model's.",
    "overwritten to single frame inference": "The model has a batch, and the network has none.",
    "Filling it with zero": "The input file is too short, and the rest of the input is zeros.",
    "Using operators from a higher OPSET": "The importer may misread the model's operators.",
    "model artifacts are not reliable": "The import failed, although it wrote files.",
    "Skipping Performance Simulation": _NO_PLAN,
    failures.NO_MEMORY_PLAN: _NO_PLAN,
}
_NO_DATAFLOW = "TIDL_E_DATAFLOW_INFO_NULL"
_WHY_HARMLESS = {
    **dict.fromkeys(failures.HARMLESS, "Healthy runs print it too."),
    "VX_ZONE_ERROR:[tivxObjectDeInit": "OpenVX prints this as it shuts down.",
    "Network not identified as Object Detection network": "It matters only if the model is a detector.",
    _NO_DATAFLOW: "A user found it harmless in the float pass. After calibration it is a failure.",
    **dict.fromkeys(
        ("VX_ZONE_ERROR:Enabled", "Globally Enabled", "Globally Disabled"),
        "It says only which of OpenVX's messages are turned on.",
    ),
    **dict.fromkeys(
        ("Failed to get dmaBufFd for virtPtr", "Buffer may be APP_MEM_HEAP_DDR"),
        "If inference works, an ordinary buffer was only copied. See the case dmabuf_lookup_noise.",
    ),
    "TIDL required buffer size": "The runtime copies the input into a larger buffer.",
    "Please change to Upsample/Resize": "It is advice on speed.",
    "Change to Upsample/Resize if possible": "It is advice on speed.",
    "Data Convert Layer is not Added to the network": "The conversion is done on Arm instead.",
    "Skipping Graph Visualization": "Only a drawing of the graph is missing.",
    "Skipping Runtimes GraphViz": "Only a drawing of the graph is missing.",
}
_FAILED = (
    *failures.BROKEN_INSTALL,
    *failures.LEFT_TIDL,
    *failures.COMPILE_FAILED,
    *failures.INFERENCE_FAILED,
    SEGFAULT,
    "(core dumped)",
    "Aborted",
    "[ONNXRuntimeError]",
    "terminate called",
    "ERROR:",
    "Error:",
)
_ERROR_COUNTS = (" ERRORS", " Errors")
# A fragment is judged by the text beside it, since its line may be the whole log.
_BESIDE = 60


@dataclass(frozen=True)
class Remark:
    line: str
    why: str


def failure_lines(log: Log) -> list[str]:
    """The first line of each kind that says that something failed, in the log's order."""
    return list(dict.fromkeys(log.quote([span]) for span in sorted(_failures(log))))


def warning_lines(log: Log) -> list[Remark]:
    """What spoils the result of a run that may still end well."""
    return [remark for _, remark in _remarks(log, _WHY_WARNING)]


def harmless_lines(log: Log) -> list[Remark]:
    return [
        remark
        for span, remark in _remarks(log, _WHY_HARMLESS)
        if not (log.flat.startswith(_NO_DATAFLOW, span[0]) and _plan_failed(log, span))
    ]


def _remarks(log: Log, reasons: Mapping[str, str]) -> list[tuple[Span, Remark]]:
    """The first line for each reason."""
    found = sorted((span, why) for text, why in reasons.items() if (span := next(log.places(text), None)))
    firsts = {why: span for span, why in reversed(found)}
    return [(span, Remark(log.quote([span]), why)) for span, why in found if firsts[why] == span]


def _failures(log: Log) -> Iterator[Span]:
    excuses = [text for text in (*_WHY_HARMLESS, *_WHY_WARNING) if text in log]
    for fragment in _FAILED:
        real = (span for span in log.places(fragment) if not _is_excused(log, span, excuses))
        if span := next(real, None):
            yield span
    for fragment in _ERROR_COUNTS:
        for start, end in log.places(fragment):
            if failures.compile_failure(log.flat[max(0, start - _BESIDE) : end]):
                yield start, end
                break
    if (last := max(log.places(_NO_DATAFLOW), default=None)) and _plan_failed(log, last):
        yield last


def _is_excused(log: Log, span: Span, excuses: list[str]) -> bool:
    """Whether the fragment is part of a harmless text or a warning, continues one, or introduces one."""
    for text in excuses:
        start = log.flat.find(text, max(0, span[0] - len(text) - 1), span[1] + _BESIDE + len(text))
        if start < 0 or "ERROR" in log.flat[span[1] : start]:
            continue
        if not log.has_break(*sorted((span[0], start))):
            return True
    return False


def _plan_failed(log: Log, span: Span) -> bool:
    return step_at(log, span[0]) in {Phase.CALIBRATION, Phase.MEMORY_PLANNING, Phase.COMPILED}
