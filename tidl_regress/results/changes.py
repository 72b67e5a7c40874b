"""How one outcome differs from another of the same job. What was known beforehand plays no part."""

import math
from enum import StrEnum

from tidl_regress.compare import LIMITS
from tidl_regress.outcome import Kind, Outcome, Placement, Stage
from tidl_regress.text import some

DRIFT_FACTOR = 1.5
"""An error or a compile time has drifted when it grows by this factor, and by more than its floor."""
ERROR_FLOOR = 1 / 20
"""As a share of the limit."""
SECONDS_FLOOR = 1.0
NEAR_THE_LIMIT = 4
"""To be rid of an error within this many limits is not worth the accelerator."""
MOST_NAMES = 8


class Effect(StrEnum):
    """What a comparison means for the exit status."""

    WORSE = "worse"
    UNCLEAR = "unclear"
    BETTER = "better"
    NONE = "none"


class Change(StrEnum):
    """In the order in which a report lists them."""

    REGRESSED = "regressed"
    WORSE_FAILURE = "worse-failure"
    LOST_OFFLOAD = "lost-offload"
    LESS_ACCURATE = "less-accurate"
    SLOWER = "slower"
    OTHER_FAILURE = "other-failure"
    FLAKY = "flaky"
    NOT_COMPARABLE = "not-comparable"
    FIXED = "fixed"
    MOVED_TO_ARM = "moved-to-arm"
    MILDER_FAILURE = "milder-failure"
    GAINED_OFFLOAD = "gained-offload"
    MORE_ACCURATE = "more-accurate"
    PERHAPS_SLOWER = "perhaps-slower"
    NO_BASELINE = "no-baseline"
    NOT_RUN = "not-run"
    SAME = "same"

    @property
    def effect(self) -> Effect:
        return _MEANINGS[self][0]

    @property
    def heading(self) -> str:
        return _MEANINGS[self][1]


_MEANINGS = {
    Change.REGRESSED: (Effect.WORSE, "Regressions"),
    Change.WORSE_FAILURE: (Effect.WORSE, "Failures that got worse"),
    Change.LOST_OFFLOAD: (Effect.WORSE, "Lost offload"),
    Change.LESS_ACCURATE: (Effect.WORSE, "Accuracy drift"),
    Change.SLOWER: (Effect.WORSE, "Compile-time drift"),
    Change.OTHER_FAILURE: (Effect.UNCLEAR, "Failing in another way"),
    Change.FLAKY: (Effect.UNCLEAR, "Flaky"),
    Change.NOT_COMPARABLE: (Effect.UNCLEAR, "Not comparable"),
    Change.FIXED: (Effect.BETTER, "Fixes"),
    Change.MOVED_TO_ARM: (Effect.BETTER, "Moves to Arm"),
    Change.MILDER_FAILURE: (Effect.BETTER, "Failures that got milder"),
    Change.GAINED_OFFLOAD: (Effect.BETTER, "Gained offload"),
    Change.MORE_ACCURATE: (Effect.BETTER, "Better accuracy"),
    Change.PERHAPS_SLOWER: (Effect.NONE, "Compile-time drift, unconfirmed and not counted"),
    Change.NO_BASELINE: (Effect.NONE, "Run on the candidate only"),
    Change.NOT_RUN: (Effect.NONE, "Not run"),
    Change.SAME: (Effect.NONE, "Failing on both sides"),
}

RIGHT = frozenset({Kind.OK, Kind.FALLBACK})
_REFUSALS = frozenset({Kind.COMPILE_ERROR, Kind.RUNTIME_ERROR})
_DEATHS = frozenset({Kind.CRASH, Kind.HANG})


def classify(before: Outcome, after: Outcome) -> tuple[Change, str]:
    """The change, and a few words on it."""
    if not have_one_measure(before, after):
        moved = _moved(before, after) and before.kind in RIGHT and _in_placement(before, after)
        return moved or (Change.NOT_COMPARABLE, f"{state(before)} -> {state(after)}, by different measures")
    if _quantised(before) == _quantised(after) and len({_limit(before), _limit(after)} - {None}) > 1:
        return Change.NOT_COMPARABLE, f"the limits differ: {before.limit:g} and {after.limit:g}"
    transition = f"{state(before)} -> {after}"
    if before.kind in RIGHT and after.kind not in RIGHT:
        return Change.REGRESSED, transition
    if before.kind not in RIGHT and after.kind in RIGHT:
        if lost := _moved(before, after):
            change = Change.LOST_OFFLOAD if _is_nearly_right(before) else Change.MOVED_TO_ARM
            return change, f"{state(before)} -> right, with {some(sorted(lost), MOST_NAMES)} now on Arm"
        return Change.MOVED_TO_ARM if after.kind is Kind.FALLBACK else Change.FIXED, transition
    if before.kind not in RIGHT and (between := _between_failures(before, after)):
        lost_signature = before.signature_seen and not after.signature_seen
        return between, transition + (", without the case's log signature" if lost_signature else "")
    if before.kind not in RIGHT and not before.kind.is_over_the_limit:
        return Change.SAME, state(after)
    # An error that grows because more is quantised is no drift, so placement comes first.
    return _in_placement(before, after) or _in_accuracy(before, after) or (Change.SAME, state(after))


def have_one_measure(before: Outcome, after: Outcome) -> bool:
    """False where another release of this program judged one side's outputs."""
    return before.measure == after.measure or None in (error_of(before), error_of(after))


def is_slower(before: float | None, after: float | None) -> bool:
    return before is not None and after is not None and _grew(before, after, SECONDS_FLOOR)


def state(outcome: Outcome) -> str:
    return str(outcome.kind) if outcome.kind in RIGHT else f"{outcome.kind} at {outcome.stage}"


def error_of(outcome: Outcome) -> float | None:
    """Infinite for outputs that no number describes, such as NaN. None where there were none to compare."""
    return math.inf if outcome.error is None and outcome.kind.is_over_the_limit else outcome.error


def _is_nearly_right(outcome: Outcome) -> bool:
    is_near = outcome.error and outcome.limit and outcome.error < NEAR_THE_LIMIT * outcome.limit
    return bool(is_near) or outcome.kind is Kind.ACCURACY_LOSS


def _between_failures(before: Outcome, after: Outcome) -> Change | None:
    """None for the same failure. A clean refusal is the mildest; the others have no order."""
    if (before.kind, before.stage) == (after.kind, after.stage):
        lost_signature = before.signature_seen and not after.signature_seen
        return Change.OTHER_FAILURE if lost_signature else None
    if before.kind.is_over_the_limit and after.kind.is_over_the_limit and before.stage is after.stage:
        # A defect is worse than rounding. But more rounding can hide one, so the errors say if it is gone.
        return Change.WORSE_FAILURE if after.kind is Kind.WRONG_OUTPUT else None
    if before.kind in _REFUSALS and after.kind not in _REFUSALS:
        return Change.WORSE_FAILURE
    if before.kind in _DEATHS and after.kind in _REFUSALS and before.stage is after.stage:
        return Change.MILDER_FAILURE
    return Change.OTHER_FAILURE


def _in_placement(before: Outcome, after: Outcome) -> tuple[Change, str] | None:
    """By nodes and not by kind, since which nodes make a run a fallback depends on the release."""
    if (before.placement is None) != (after.placement is None):
        return Change.NOT_COMPARABLE, "only one side says where the nodes went"
    if lost := _moved(before, after):
        words = f"now on Arm: {some(sorted(lost), MOST_NAMES)}"
        if (
            before.placement
            and after.placement
            and (freed := {*before.placement.arm} - {*after.placement.arm})
        ):
            counts = f"{len(before.placement.arm)} -> {len(after.placement.arm)}"
            words = f"nodes on Arm: {counts}; {len(freed)} came off it, but {words}"
        return Change.LOST_OFFLOAD, words
    if gained := _moved(after, before):
        # What was wrong already must not hide behind a gain.
        drift = _in_accuracy(before, after)
        if drift and after.kind.is_over_the_limit:
            return drift
        return Change.GAINED_OFFLOAD, f"now on the C7x: {some(sorted(gained), MOST_NAMES)}" + (
            f"; {drift[1]}" if drift else ""
        )
    old, new = (len((each.placement or Placement()).subgraphs) for each in (before, after))
    return (Change.LOST_OFFLOAD, f"cut into {new} subgraphs, from {old}") if new > old else None


def _in_accuracy(before: Outcome, after: Outcome) -> tuple[Change, str] | None:
    old, new = error_of(before), error_of(after)
    if old is None or new is None:
        return None
    floor = min(after.limit or LIMITS[8], LIMITS[8]) * ERROR_FLOOR
    detail = f"error {old:.2g} -> {new:.2g}" + (f" (limit {after.limit:g})" if after.limit else "")
    if _grew(old, new, floor):
        return Change.LESS_ACCURATE, detail
    return (Change.MORE_ACCURATE, detail) if _grew(new, old, floor) else None


def _moved(before: Outcome, after: Outcome) -> set[str]:
    """The nodes that went from the C7x to Arm."""
    old, new = before.placement, after.placement
    if old is None or new is None:
        return set()
    # Another ONNX Runtime's optimiser gives other names, and then only the count tells.
    return set(new.arm).difference(old.arm) if len(new.arm) > len(old.arm) else set(new.arm) & old.offloaded


def _grew(before: float, after: float, floor: float) -> bool:
    return after > before * DRIFT_FACTOR and after - before > floor


def _limit(outcome: Outcome) -> float | None:
    """The one against the reference. A board that is wrong was held to host emulation instead."""
    return None if (outcome.kind, outcome.stage) == (Kind.WRONG_OUTPUT, Stage.BOARD) else outcome.limit


def _quantised(outcome: Outcome) -> bool:
    return bool(outcome.placement and outcome.placement.subgraphs)
