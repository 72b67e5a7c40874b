"""The lines that look alarming, sorted into real failures and harmless ones."""

from collections.abc import Iterator
from dataclasses import dataclass

from tidl_regress.logs import failures
from tidl_regress.logs.facts import Phase, step_at
from tidl_regress.logs.pasted import Log
from tidl_regress.logs.signature import Span

SEGFAULT = "Segmentation fault"

_FAILED = (
    *failures.BROKEN_INSTALL,
    *failures.LEFT_TIDL,
    *failures.COMPILE_FAILED,
    *failures.INFERENCE_FAILED,
    SEGFAULT,
    "(core dumped)",
    "[ONNXRuntimeError]",
)
_ERROR_COUNTS = (" ERRORS", " Errors")
_NO_MEMORY_PLAN = "TIDL_E_DATAFLOW_INFO_NULL"
_WHY_HARMLESS = {
    "VX_ZONE_ERROR:[tivxObjectDeInit": "OpenVX prints this as it shuts down.",
    "Network not identified as Object Detection network": "It matters only if the model is a detector.",
    _NO_MEMORY_PLAN: "A user found it harmless in the float pass. After calibration it is a failure.",
    **dict.fromkeys(
        ("VX_ZONE_ERROR:Enabled", "Globally Enabled", "Globally Disabled"),
        "It says only which of OpenVX's messages are turned on.",
    ),
}
# A fragment is judged by the text beside it, since its line may be the whole log.
_BESIDE = 20


@dataclass(frozen=True)
class Harmless:
    line: str
    why: str


def failure_lines(log: Log) -> list[str]:
    """The first line of each kind that says that something failed, in the log's order."""
    return list(dict.fromkeys(log.quote([span]) for span in sorted(_failures(log))))


def harmless_lines(log: Log) -> list[Harmless]:
    firsts = {span: text for text in failures.HARMLESS if (span := next(log.places(text), None))}
    return [
        Harmless(log.quote([span]), _WHY_HARMLESS.get(text, "Healthy runs print it too."))
        for span, text in sorted(firsts.items())
        if not (text == _NO_MEMORY_PLAN and _plan_failed(log, span))
    ]


def _failures(log: Log) -> Iterator[Span]:
    for fragment in (*_FAILED, *_ERROR_COUNTS):
        is_real = failures.compile_failure if fragment in _ERROR_COUNTS else failures.lines
        for start, end in log.places(fragment):
            if is_real(log.flat[max(0, start - _BESIDE) : end + _BESIDE]):
                yield start, end
                break
    if (last := max(log.places(_NO_MEMORY_PLAN), default=None)) and _plan_failed(log, last):
        yield last


def _plan_failed(log: Log, span: Span) -> bool:
    return step_at(log, span[0]) in {Phase.CALIBRATION, Phase.MEMORY_PLANNING, Phase.COMPILED}
