"""A case as the site shows it: its status on every target, and its toys."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import Known, State
from tidl_regress.catalog.header import ALL_SOCS, Report
from tidl_regress.catalog.toy import Toy, case_evidence, toy_of
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.outcome import Basis, Flow, Stage
from tidl_regress.targets import RELEASES, SOCS, Release, Target

TARGETS = tuple(Target(release, SOCS[soc]) for release in RELEASES.values() for soc in release.served)
SERVED_SOCS = tuple(sorted({target.soc.name for target in TARGETS}))


class Grade(StrEnum):
    """How a status is known, best first."""

    OBSERVED = "observed"
    REPORTED = "reported"
    INFERRED = "inferred"
    PROMISED = "promised"
    UNKNOWN = "unknown"

    @property
    def rank(self) -> int:
        return list(Grade).index(self)


Look = tuple[State, Grade]


@dataclass(frozen=True)
class Status:
    state: State
    grade: Grade
    detail: str
    inferences: tuple[str, ...] = ()
    """Each step from the evidence that no source made."""

    @property
    def is_issue(self) -> bool:
        """A promised fix leaves an issue standing until something confirms it."""
        return self.state in {State.FAILS, State.LIMIT}

    @property
    def look(self) -> Look:
        return self.state, self.grade

    def __str__(self) -> str:
        if self.grade is Grade.PROMISED:
            return "fix promised"
        return "unknown" if self.grade is Grade.UNKNOWN else f"{self.state}, {self.grade}"


@dataclass(frozen=True)
class Toys:
    variants: list[Toy]
    files: dict[str, bytes]
    """Every toy and twin, by file name."""
    shown: Toy
    target: Target
    """Where `shown` is likeliest to meet the issue."""
    suspects: frozenset[str]


@dataclass(frozen=True, eq=False)
class Entry:
    case: Case
    statuses: Mapping[Target, Status]
    """On every target of the table, for any flow and bit width."""
    toys: Toys | None

    @classmethod
    def of(cls, case: Case) -> "Entry":
        """Runs all of model.py that the pages need, so that a broken case is known before any links to it."""
        statuses = _statuses(case)
        if not case.has_toy:
            return cls(case, statuses, None)
        toys = [toy_of(case, variant.name, Flow.ONNXRT) for variant in case.variants]
        files = {file_name(each): each.model.SerializeToString() for toy in toys for each in (toy, toy.twin)}
        return cls(case, statuses, Toys(toys, files, *_best_run(toys, statuses)))

    @cached_property
    def affected(self) -> dict[Target, Status]:
        return {target: status for target, status in self.statuses.items() if status.is_issue}

    @property
    def unplaced(self) -> list[Report]:
        """Reports of the issue that name no release in the table."""
        return [
            report
            for report in self.case.header.reports
            if report.says == "fails" and report.covered.isdisjoint(RELEASES.values())
        ]

    @property
    def unplaced_socs(self) -> list[str]:
        named = {soc for report in self.unplaced for soc in report.socs}
        return [soc for soc in SERVED_SOCS if named & {soc, ALL_SOCS}]


def by_look(statuses: Mapping[Target, Status]) -> dict[Look, list[Target]]:
    """The targets that have each kind of status, where anything is known."""
    found: dict[Look, list[Target]] = {}
    for target, status in statuses.items():
        if status.state is not State.UNKNOWN:
            found.setdefault(status.look, []).append(target)
    return found


def file_name(toy: Toy) -> str:
    return f"{toy.case.id}-{toy.variant.name}{'-twin' if toy.is_twin else ''}.onnx"


def _best_run(toys: list[Toy], statuses: Mapping[Target, Status]) -> tuple[Toy, Target, frozenset[str]]:
    def merit(target: Target) -> tuple[object, ...]:
        status = statuses[target]
        evidence = -status.grade.rank if status.is_issue else -len(Grade) - (status.state is State.WORKS)
        return evidence, -len(status.inferences), "tools_url" in target.release.row, target.release.order

    ranked = sorted(TARGETS, key=merit, reverse=True)
    runs = (
        (toy, target, suspects)
        for target in ranked
        for toy in toys
        if target.soc.name in toy.variant.socs
        and not unloadable(toy.twin.model, target.release)  # the toy itself may be too new on purpose
        and (suspects := toy.triggered(target))
    )
    return next(runs, (toys[0], ranked[0], frozenset()))


def _statuses(case: Case) -> dict[Target, Status]:
    evidence = case_evidence(case)
    if case.header.stage is Stage.BOARD:
        evidence = evidence.reaching(Stage.BOARD)
    promises = (report for report in case.header.reports if report.says == "fix-promised")
    promised = {release for report in promises for release in report.covered}
    found: dict[Target, Status] = {}
    for target in reversed(TARGETS):
        if target not in found:
            status = found[target] = _status(evidence.known(target, None), target, promised)
            # Evidence is carried forward, so none here means none before. That spares most of the asking.
            if status.state is State.UNKNOWN:
                found |= {Target(release, target.soc): status for release in target.release.lineage}
    return {target: found[target] for target in TARGETS}


def _status(known: Known, target: Target, promised: set[Release]) -> Status:
    if known.state is State.UNKNOWN:
        grade = Grade.UNKNOWN
    elif known.state is State.FAILS and _promised_since(known, target.release, promised):
        grade = Grade.PROMISED
    elif known.inferred:
        grade = Grade.INFERRED
    else:
        grade = Grade.OBSERVED if known.basis is Basis.OBSERVED else Grade.REPORTED
    return Status(known.state, grade, str(known), known.inferred)


def _promised_since(known: Known, release: Release, promised: set[Release]) -> bool:
    """Whether a promised fix falls after the evidence. A failure seen after the promise has broken it."""
    seen_on = RELEASES.get(known.release or "")
    if not promised or seen_on is None:
        return False
    return any(step in promised for step in release.lineage[: -len(seen_on.lineage)])
