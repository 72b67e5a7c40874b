"""A case as the site shows it: its status on every target, and its toys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.header import Report, Symptom
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.status import Grade, Status, status
from tidl_regress.catalog.toy import is_current
from tidl_regress.site.reproduce import Toys
from tidl_regress.targets import RELEASES, SOCS, Target

TARGETS = tuple(Target(release, SOCS[soc]) for release in RELEASES.values() for soc in release.served)
SERVED_SOCS = tuple(sorted({target.soc.name for target in TARGETS}))

Look = tuple[State, Grade]

_NETWORK = re.compile(r"YOLO|OCR|DeiT|ViT|DeepLab|\wNet")


@dataclass(frozen=True, eq=False)
class Entry:
    case: Case
    statuses: Mapping[Target, Status]
    """On each of `TARGETS`, for any flow and bit width."""
    stale: list[Observation]
    toys: Toys | None

    @classmethod
    def of(cls, case: Case) -> "Entry":
        """Runs all of model.py that the pages need, so that a broken case is known before any links to it."""
        statuses = {target: status(case, target) for target in TARGETS}
        stale = [seen for seen in case.observations if not is_current(case, seen)]
        return cls(case, statuses, stale, Toys.of(case, statuses) if case.has_toy else None)

    @cached_property
    def affected(self) -> dict[Target, Status]:
        return {target: found for target, found in self.statuses.items() if found.state.is_issue}

    @cached_property
    def failing_socs(self) -> frozenset[str]:
        return frozenset(target.soc.name for target in self.affected)

    @cached_property
    def failing_socs_by_release(self) -> dict[str, set[str]]:
        socs: dict[str, set[str]] = {}
        for target in self.affected:
            socs.setdefault(target.release.id, set()).add(target.soc.name)
        return socs

    @cached_property
    def by_soc(self) -> dict[str, dict[str, Status]]:
        """Then by release."""
        statuses: dict[str, dict[str, Status]] = {soc: {} for soc in SERVED_SOCS}
        for target, found in self.statuses.items():
            statuses[target.soc.name][target.release.id] = found
        return statuses

    @cached_property
    def is_silent(self) -> bool:
        """It was observed to give wrong values, with nothing in the log."""
        header, seen = self.case.header, self.toys and self.toys.observed
        is_wrong = header.kind == "defect" and header.symptom is Symptom.WRONG_OUTPUT
        return bool(seen) and is_wrong and not header.signatures

    @cached_property
    def networks(self) -> list[str]:
        """The well-known networks among its keywords."""
        return [word for word in self.case.header.keywords if _NETWORK.search(word)]

    @property
    def order(self) -> tuple[object, ...]:
        """Silent defects lead, and first those that known networks meet. Then defects, limits and set-up."""
        return (
            -len(self.networks) * self.is_silent,
            not self.is_silent,
            self.case.header.kind,
            self.case.title.lower(),
        )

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


def by_look(statuses: Mapping[str, Status]) -> dict[Look, list[str]]:
    """The releases that have each kind of status, where anything is known."""
    releases: dict[Look, list[str]] = {}
    for name, found in statuses.items():
        if found.state is not State.UNKNOWN:
            releases.setdefault((found.state, found.grade), []).append(name)
    return releases
