"""What to try when no case explains a log."""

from collections.abc import Iterator, Sequence

from tidl_regress.logs.alarms import SEGFAULT
from tidl_regress.logs.facts import Facts, Phase
from tidl_regress.logs.pasted import Log
from tidl_regress.triage.index import IndexedCase
from tidl_regress.triage.matching import Match

_REMOTE_LOG = "On a board, start /opt/vx_app_arm_remote_log.out first: only then does the C7x's log appear."


def next_steps(log: Log, facts: Facts, matches: Sequence[Match], entries: Sequence[IndexedCase]) -> list[str]:
    scan = f"Check the model: tidl-regress scan MODEL --sdk {facts.release or 'RELEASE'} --soc SOC"
    signed = {match.case for match in matches if match.by == "signature"}
    # A node that was left on Arm does not explain a crash.
    is_explained = any(entry.id in signed and entry.symptom != "fallback" for entry in entries)
    if SEGFAULT in log.flat and not is_explained:
        return [f"A segmentation fault alone identifies nothing. {scan}", *_after_segfault(facts, entries)]
    if matches:
        return []
    steps = [
        f"Wrong outputs often leave no line. {scan}",
        "Nor do hangs. If it stopped here: tidl-regress cases --symptom hang",
    ]
    return [*steps, _REMOTE_LOG] if facts.stage is Phase.BOARD else steps


def _after_segfault(facts: Facts, entries: Sequence[IndexedCase]) -> Iterator[str]:
    yield "Run again with `python -u` and debug_level 2: a crash loses the output that was still buffered."
    if facts.stage not in {Phase.INFERENCE, Phase.BOARD}:
        yield "If it crashes while compiling, give the model static shapes and run ONNX shape inference."
    if facts.stage in {None, Phase.INFERENCE, Phase.BOARD}:
        yield _REMOTE_LOG
    for entry in entries:
        if (entry.kind, entry.symptom) == ("setup", "crash") and not entry.signatures:
            yield f"Rule out {entry.id}: {entry.title}."
    yield "If TI's own examples work, shrink the model to the nodes that crash with `tidl-regress reduce`."
