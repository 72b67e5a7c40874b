"""The verdict table. Running never sees an expectation; these pure functions compare the two afterwards."""

from enum import StrEnum

from tidl_regress.catalog.evidence import Known, State
from tidl_regress.catalog.header import Symptom
from tidl_regress.outcome import Basis, Kind, Origin, Outcome, Stage


class Verdict(StrEnum):
    PASS = "PASS"
    KNOWN = "KNOWN"
    FIXED = "FIXED"
    NOT_REPRODUCED = "NOT_REPRODUCED"
    MOVED_TO_ARM = "MOVED_TO_ARM"
    REGRESSED = "REGRESSED"
    CHANGED = "CHANGED"
    NEW = "NEW"
    INCONCLUSIVE = "INCONCLUSIVE"
    NOT_RUN = "NOT_RUN"
    PREDICTED = "PREDICTED"
    CONTRADICTED = "CONTRADICTED"


FAILING = frozenset({Verdict.REGRESSED, Verdict.CHANGED, Verdict.NEW, Verdict.CONTRADICTED})
BETTER_THAN_KNOWN = frozenset({Verdict.FIXED, Verdict.NOT_REPRODUCED, Verdict.MOVED_TO_ARM})

_PREDICTABLE = frozenset({Symptom.FALLBACK, Symptom.COMPILE_ERROR, Symptom.ACCURACY_LOSS})


def judge(known: Known, seen: Outcome, origin: Origin, state: State = State.UNKNOWN) -> Verdict:
    """The verdict on a real run. `known` is what it is held to, and `state` the case's status here."""
    if known.failure and known.failure.matches(seen):
        return Verdict.PASS if known.state is State.LIMIT else Verdict.KNOWN
    if seen.kind is not Kind.OK:
        is_avoided = known.state is State.UNKNOWN and state is State.NOT_OFFLOADED
        if seen.kind is Kind.FALLBACK and (known.state is State.FAILS or is_avoided):
            return Verdict.MOVED_TO_ARM
        return {State.WORKS: Verdict.REGRESSED, State.UNKNOWN: Verdict.NEW}.get(known.state, Verdict.CHANGED)
    if known.failure is None:
        return Verdict.REGRESSED if lost_offload(known, seen) else Verdict.PASS
    # Between a source build and TI's binaries, the build may be all that differs.
    is_like_for_like = (known.origin is Origin.SOURCE_BUILD) == (origin is Origin.SOURCE_BUILD)
    is_fix = known.state is State.LIMIT or (known.basis is Basis.OBSERVED and is_like_for_like)
    return Verdict.FIXED if is_fix else Verdict.NOT_REPRODUCED


def lost_offload(known: Known, seen: Outcome) -> list[str]:
    before = known.outcome.placement if known.outcome and known.state is State.WORKS else None
    return sorted(before.offloaded.intersection(seen.placement.arm)) if before and seen.placement else []


def judge_prediction(known: Known, predicted: Outcome, fails_elsewhere: bool) -> Verdict:
    """The verdict on a prediction, which knows refusals and healthy arithmetic and nothing else."""
    if backs(known, predicted):
        return Verdict.PREDICTED
    failure, healthy = known.failure, predicted.kind is Kind.OK
    if known.state is State.UNKNOWN:
        return Verdict.NOT_RUN if healthy and fails_elsewhere else Verdict.PREDICTED
    if failure is None or (known.state is State.LIMIT and failure.symptom in _PREDICTABLE):
        goes_against = True
    else:
        # What went wrong on the C7x must have been offloaded; a compile may die before it places any node.
        goes_against = not healthy and failure.stage in {Stage.HOST, Stage.BOARD}
        if not goes_against and (healthy or not known.inferred):
            return Verdict.NOT_RUN
    if known.conflict:
        return Verdict.NOT_RUN
    return Verdict.CONTRADICTED if goes_against and not known.inferred else Verdict.PREDICTED


def backs(known: Known, predicted: Outcome) -> bool:
    if known.failure is None:
        return known.state is State.WORKS and predicted.kind is Kind.OK
    return known.failure.symptom in _PREDICTABLE and known.failure.symptom.value == predicted.kind
