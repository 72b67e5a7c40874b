"""A case as the site shows it: its status on every target, and its toys."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.header import Report
from tidl_regress.catalog.status import Grade, Status, status
from tidl_regress.catalog.toy import Toy, toy_of
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.outcome import Flow
from tidl_regress.targets import RELEASES, SOCS, Target

TARGETS = tuple(Target(release, SOCS[soc]) for release in RELEASES.values() for soc in release.served)
SERVED_SOCS = tuple(sorted({target.soc.name for target in TARGETS}))


Look = tuple[State, Grade]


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
        statuses = {target: status(case, target) for target in TARGETS}
        if not case.has_toy:
            return cls(case, statuses, None)
        toys = [toy_of(case, variant.name, Flow.ONNXRT) for variant in case.variants]
        files = {file_name(each): each.model.SerializeToString() for toy in toys for each in (toy, toy.twin)}
        return cls(case, statuses, Toys(toys, files, *_best_run(toys, statuses)))

    @cached_property
    def affected(self) -> dict[Target, Status]:
        return {target: found for target, found in self.statuses.items() if found.state.is_issue}

    @property
    def order(self) -> tuple[str, str]:
        """Defects, then limits, then set-up."""
        return self.case.header.kind, self.case.title.lower()

    @property
    def downloads(self) -> dict[str, bytes]:
        return self.toys.files if self.toys else {}

    @cached_property
    def socs(self) -> set[str]:
        return {*self.unplaced_socs, *(target.soc.name for target in self.affected)}

    @cached_property
    def inferences(self) -> list[str]:
        return [*dict.fromkeys(step for found in self.statuses.values() for step in found.known.inferred)]

    @property
    def sources(self) -> dict[tuple[str, str | None], list[Report]]:
        reports: dict[tuple[str, str | None], list[Report]] = {}
        for report in self.case.header.reports:
            reports.setdefault((report.source, report.url), []).append(report)
        return reports

    @cached_property
    def unplaced(self) -> list[Report]:
        """Reports of the issue that name no release in the table."""
        return [
            report
            for report in self.case.header.reports
            if report.says == "fails" and report.covered.isdisjoint(RELEASES.values())
        ]

    @property
    def unplaced_socs(self) -> list[str]:
        named = {soc for report in self.unplaced for soc in report.named_socs}
        return [soc for soc in SERVED_SOCS if soc in named]


def by_look(statuses: Mapping[Target, Status]) -> dict[Look, list[Target]]:
    """The targets that have each kind of status, where anything is known."""
    targets: dict[Look, list[Target]] = {}
    for target, found in statuses.items():
        if found.state is not State.UNKNOWN:
            targets.setdefault((found.state, found.grade), []).append(target)
    return targets


def file_name(toy: Toy) -> str:
    return f"{toy.case.id}-{toy.variant.name}{'-twin' if toy.is_twin else ''}.onnx"


def _best_run(toys: list[Toy], statuses: Mapping[Target, Status]) -> tuple[Toy, Target, frozenset[str]]:
    def merit(target: Target) -> tuple[object, ...]:
        found, release = statuses[target], target.release
        return (
            [-place for place in found.rank],
            -len(found.known.inferred),
            "tools_url" in release.row,
            release.order,
        )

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
