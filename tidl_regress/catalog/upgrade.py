"""What moving from one release to another does to the known issues, for `cases` and the site."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Grade, Status, status
from tidl_regress.errors import UserError
from tidl_regress.offload import OPERATORS
from tidl_regress.outcome import Flow
from tidl_regress.targets import Release, Target


class Shift(StrEnum):
    """How a case's status differs on the second release, in the order in which they are shown."""

    NEWLY_FAILING = "newly-failing"
    FIRST_SEEN = "first-seen"
    NEWLY_LIMITED = "newly-limited"
    FIXED = "fixed"
    PROMISED = "promised"
    NEWLY_OFFLOADED = "newly-offloaded"
    UNKNOWN = "unknown"
    ON_BOTH = "on-both"
    UNKNOWN_ON_BOTH = "unknown-on-both"
    ON_NEITHER = "on-neither"

    @property
    def heading(self) -> str:
        return self.replace("-", " ").capitalize()

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]

    @property
    def is_change(self) -> bool:
        return self not in {Shift.ON_BOTH, Shift.UNKNOWN_ON_BOTH, Shift.ON_NEITHER}


_MEANINGS = {
    Shift.NEWLY_FAILING: "It fails after the move. Before, it worked, was a limit or ran on Arm.",
    Shift.FIRST_SEEN: "It fails after the move. Before is not known, so you may have it already.",
    Shift.NEWLY_LIMITED: "After the move it is a limit, or its nodes run on Arm, which is slower.",
    Shift.FIXED: "It failed before, and works after the move.",
    Shift.PROMISED: "A fix was promised, and nothing confirms it.",
    Shift.NEWLY_OFFLOADED: "It was refused or ran on Arm, and runs on the C7x after the move.",
    Shift.UNKNOWN: "Only one of the two releases is known.",
    Shift.ON_BOTH: "It affects both releases.",
    Shift.UNKNOWN_ON_BOTH: "Neither release is known. That does not mean that it works.",
    Shift.ON_NEITHER: "It affects neither release.",
}
_OPEN = {State.POSSIBLE, State.UNKNOWN}


def shift(before: Status, after: Status) -> Shift:
    """It reads only states and grades, so that the site can list its answers in a table."""
    if after.grade is Grade.PROMISED:
        return Shift.PROMISED
    if after.state in _OPEN:
        return Shift.UNKNOWN_ON_BOTH if before.state in _OPEN else Shift.UNKNOWN
    if after.state is before.state:
        return Shift.ON_BOTH if after.state.is_issue else Shift.ON_NEITHER
    if after.state is State.FAILS:
        return Shift.FIRST_SEEN if before.state in _OPEN else Shift.NEWLY_FAILING
    if before.state in _OPEN:
        return Shift.UNKNOWN
    if after.state is State.WORKS:
        # Only the offload rules predict that something works, and all that they know is its place.
        is_fix = before.state is State.FAILS and after.grade is not Grade.PREDICTED
        return Shift.FIXED if is_fix else Shift.NEWLY_OFFLOADED
    return Shift.ON_BOTH if before.state is State.LIMIT else Shift.NEWLY_LIMITED


def offloaded_operators(release: Release) -> list[str]:
    """As predicted, and each only within its own limits."""
    return [name for name, support in OPERATORS.items() if release.since(support.since)]


@dataclass(frozen=True)
class Upgrade:
    before: Target
    after: Target
    cases: dict[Shift, dict[Case, tuple[Status, Status]]]
    broken: list[UserError] = field(default_factory=list)

    @classmethod
    def of(cls, cases: Iterable[Case], before: Target, after: Target, flow: Flow | None = None) -> "Upgrade":
        upgrade = cls(before, after, {each: {} for each in Shift})
        for case in cases:
            try:
                pair = status(case, before, flow), status(case, after, flow)
            except UserError as error:
                upgrade.broken.append(error)
            else:
                upgrade.cases[shift(*pair)][case] = pair
        return upgrade

    @property
    def operators(self) -> dict[Shift, list[str]]:
        """Those that only one of the releases offloads."""
        old, new = (set(offloaded_operators(target.release)) for target in (self.before, self.after))
        return {Shift.NEWLY_OFFLOADED: sorted(new - old), Shift.NEWLY_LIMITED: sorted(old - new)}
