"""What to try when no case is likely to explain a log."""

from collections.abc import Iterator, Sequence

from tidl_regress.logs.alarms import SEGFAULT
from tidl_regress.logs.facts import Facts, Phase
from tidl_regress.logs.pasted import Log
from tidl_regress.triage.matching import Match

_REMOTE_LOG = "On a board, start /opt/vx_app_arm_remote_log.out first: only then does the C7x's log appear."


def next_steps(log: Log, facts: Facts, matches: Sequence[Match], has_failed: bool) -> Iterator[str]:
    causes = [match for match in matches if match.role == "cause"]
    # A fault of the set-up that leaves the whole model on Arm explains the errors on its way there.
    if any(m.level == "likely" for m in causes or [match for match in matches if match.kind == "setup"]):
        return
    target = f"--sdk {facts.release or 'RELEASE'} --soc {facts.soc or 'SOC'}"
    scan = f"Check the model: tidl-regress scan MODEL {target}"
    is_compile = facts.stage is not None and facts.stage.is_compile
    if SEGFAULT in log:
        yield f"A segmentation fault alone identifies nothing. {scan}"
        yield "Run again with `python -u` and debug_level 2: a crash loses output that was still buffered."
    elif causes or has_failed:
        yield f"No line here has only one known cause. {scan}"
    elif not matches:
        yield f"Wrong outputs often leave no line. {scan}"
        yield "Nor do hangs. If it stopped here: tidl-regress cases --symptom hang"
    if facts.stage is Phase.BOARD or (causes and not is_compile):
        yield _REMOTE_LOG
    if has_failed:
        yield "If TI's own examples work, shrink the model to the nodes that fail with `tidl-regress reduce`."
