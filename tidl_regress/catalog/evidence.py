"""The points of evidence on one variant of a case, and the nearest of them to a target."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property, lru_cache

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.header import EVERY_SOC, Report, Symptom
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.variant import Failure, Variant
from tidl_regress.outcome import Basis, Flow, Kind, Origin, Outcome, Stage
from tidl_regress.targets import RELEASES, SOCS, Release, Target

CARRIED = "carried from an earlier release"
_ASSUMED_RUNTIME = "its ONNX Runtime is assumed to be the same"


class State(StrEnum):
    """The worst first. A point of evidence fails, is a limit or works; the others are derived."""

    FAILS = "fails"
    LIMIT = "limit"
    POSSIBLE = "possible"
    NOT_OFFLOADED = "not-offloaded"
    WORKS = "works"
    UNKNOWN = "unknown"

    @property
    def is_issue(self) -> bool:
        return self in {State.FAILS, State.LIMIT}


@dataclass(frozen=True)
class Known:
    """One report or observation, on one SoC and flow."""

    state: State = State.UNKNOWN
    basis: Basis | None = None
    failure: Failure | None = None
    where: str | None = None
    """The release or the runtime that it is from, in words."""
    inferred: tuple[str, ...] = ()
    """Each step from it to the target that no source made. Empty means this very release."""
    release: Release | None = None
    soc: str | None = None
    flow: Flow | None = None
    origin: Origin | None = None
    outcome: Outcome | None = None
    conflict: str | None = None

    @classmethod
    def observed(cls, seen: Outcome, where: str, origin: Origin) -> "Known":
        works = cls(State.WORKS, Basis.OBSERVED, where=where, origin=origin, outcome=seen)
        if seen.kind is Kind.OK:
            return works
        failure = Failure(Symptom(seen.kind), seen.stage, seen.signature_seen, is_reported=False)
        return replace(works, state=State.FAILS, failure=failure)

    @property
    def source(self) -> str:
        """As in "reported on 09_02_06_00"."""
        if self.origin is Origin.SOURCE_BUILD:
            return f"{self.origin.label} of {self.where}"
        return f"{self.basis} on {self.where}" if self.where else f"{self.basis}"

    @property
    def what(self) -> str:
        return f"{'limit: ' * (self.state is State.LIMIT)}{self.failure or self.state}"

    def after(self, step: str) -> "Known":
        return replace(self, inferred=(step, *self.inferred))

    def __str__(self) -> str:
        steps = f"; inferred: {', '.join(self.inferred)}" if self.inferred else ""
        return f"{self.what} ({self.source}{steps})" if self.basis else "nothing known"


class Evidence:
    """All that bears on a variant's toy, or on its twin. With no `run`, it is for a reader."""

    def __init__(
        self,
        case: Case,
        variant: Variant,
        bits: int,
        run: Origin | None = None,
        last_stage: Stage = Stage.HOST,
        twin: bool = False,
    ) -> None:
        self.case, self.variant = case, variant
        self._bits, self._run, self._last_stage, self._twin = bits, run, last_stage, twin
        self._by_runtime = case.header.component == "onnxruntime"
        self._points: dict[Release, list[Known]] = {}
        self._lineages: dict[tuple[str, Release | None], tuple[Release, ...]] = {}
        self._stand_ins: dict[tuple[object, ...], Release] = {}
        self._rankings: dict[tuple[object, ...], list[Known]] = {}

    def along(self, target: Target, flows: Sequence[Flow], earlier: Known | None) -> Iterator[list[Known]]:
        """The points on each release of the lineage that has any: the nearest first, and the best of each.

        The first of `flows` is preferred. `earlier` is what this very run saw on an ancestor.
        """
        release = target.release
        for each in release.lineage if earlier else self._with_points(release):
            is_carried = self._code(each) != self._code(release)
            points = self._ranked(each, tuple(flows), is_carried)
            if earlier and earlier.release == each:
                points = [earlier.after(CARRIED) if is_carried else earlier, *points]
            if points:
                yield points

    def stand_in(self, release: Release) -> Release:
        """The first release asked about for which `along` gives the same points."""
        code = self._code(release)
        outlook = tuple((each.id, self._code(each) == code) for each in self._with_points(release))
        return self._stand_ins.setdefault(outlook, release) if release.row else release

    def _with_points(self, release: Release) -> tuple[Release, ...]:
        if (key := (release.id, release.parent)) not in self._lineages:
            ancestors = self._with_points(release.parent) if release.parent else ()
            self._lineages[key] = (release, *ancestors) if self._on(release) else ancestors
        return self._lineages[key]

    def _ranked(self, release: Release, flows: tuple[Flow, ...], is_carried: bool) -> list[Known]:
        if (key := (release.id, flows, is_carried)) not in self._rankings:
            points = [point for point in self._on(release) if point.flow in flows]
            points.sort(key=lambda p: (len(p.inferred), p.flow is not flows[0], not p.state.is_issue))
            self._rankings[key] = [point.after(CARRIED) for point in points] if is_carried else points
        return self._rankings[key]

    @cached_property
    def of_no_release(self) -> list[Known]:
        """The reports of the issue that the table cannot place."""
        reports = (report for report in self._reports if report.says == "fails" and not report.releases)
        points = (point for report in reports for point in self._from_report(report, None))
        return [point.after("the source names no release in the table") for point in points]

    @cached_property
    def first_seen(self) -> list[Known]:
        """The points of the oldest release that has any, if they show that the issue had been there."""
        ordered = sorted(RELEASES.values(), key=lambda release: (release.line, release.id))
        points = next(filter(None, map(self._on, ordered)), [])
        if any(
            report.says == "fixed" and points and points[0].release in report.covered
            for report in self._reports
        ):
            return [
                replace(p, failure=self.variant.failure, where=f"a release before {p.where}") for p in points
            ]
        return [point for point in points if point.state.is_issue]

    def is_blind(self, seen: Outcome, origin: Origin, last_stage: Stage) -> bool:
        """Whether a run that went right lacked the board or the closed part where alone the case shows."""
        lacks_board = self.variant.failure.stage is Stage.BOARD and last_stage is not Stage.BOARD
        lacks_part = origin is Origin.SOURCE_BUILD and self.case.header.closed_part is not None
        return seen.kind is Kind.OK and not self._twin and (lacks_board or lacks_part)

    def from_outcome(self, seen: Outcome, origin: Origin, where: str, target: Target, flow: Flow) -> Known:
        known = Known.observed(seen, where, origin)
        is_limit = self.case.header.kind == "limit" and not self._twin and self.variant.failure.matches(seen)
        state = State.LIMIT if is_limit else known.state
        return replace(known, state=state, release=target.release, soc=target.soc.name, flow=flow)

    def _on(self, release: Release) -> list[Known]:
        """For each SoC and flow, the best observation or else the reports."""
        if release not in self._points:
            reported, bits = list(self._reported(release)), self.variant.options.bits
            states = {(point.soc, point.flow): point.state for point in sorted(reported, key=_is_issue)}
            observed: dict[tuple[str | None, Flow | None], Known] = {}
            for point in self._observed(release):
                place, works = (point.soc, point.flow), point.state is State.WORKS
                # A source build cannot see the closed parts, so its pass does not answer a report.
                is_weak = works and point.origin is Origin.SOURCE_BUILD is not self._run
                if is_weak and (self._run or states.get(place, State.WORKS).is_issue):
                    continue
                if bits == self._bits or (bits == 32 and not works):  # wrong in float is wrong at any width
                    observed.setdefault(place, point)
                elif place not in states:
                    observed.setdefault(place, point.after(f"seen at {bits} bits"))
            unseen = [point for point in reported if (point.soc, point.flow) not in observed]
            self._points[release] = [*observed.values(), *unseen]
        return self._points[release]

    def _code(self, release: Release) -> str:
        return release.runtime if self._by_runtime else release.binaries

    @cached_property
    def _observations(self) -> list[Observation]:
        """Those of today's toy that count here, the best first."""
        from tidl_regress.catalog.toy import is_current  # A remembered status does without onnx.

        own = self._run or Origin.TIDL

        def counts(seen: Observation) -> bool:
            is_right = seen.outcome.kind is Kind.OK
            if self._run:  # that host emulation was right says nothing about a board
                return not (is_right and seen.last_stage is Stage.HOST is not self._last_stage)
            return not self.is_blind(seen.outcome, seen.backend, seen.last_stage)

        def rank(seen: Observation) -> tuple[bool, ...]:
            is_other_stage = bool(self._run) and seen.last_stage is not self._last_stage
            return seen.backend is not own, is_other_stage, seen.outcome.kind is Kind.OK

        if self._bits != self.variant.options.bits and any(each.bits for each in self.case.header.reports):
            return []  # the bit width matters to this case, and the toy has another
        slot = self.variant.name, self._twin
        mine = [seen for seen in self.case.observations if (seen.variant, seen.twin) == slot]
        return sorted((seen for seen in mine if counts(seen) and is_current(self.case, seen)), key=rank)

    def _observed(self, release: Release) -> Iterator[Known]:
        own = self._run or Origin.TIDL
        for seen in sorted(
            self._observations, key=lambda seen: (seen.backend is not own, seen.sdk != release.id)
        ):
            if not self._by_runtime:
                if seen.sdk == release.id and seen.backend.runs_tidl and self._is_telling(seen, release):
                    target = Target(release, SOCS[seen.soc])
                    yield self.from_outcome(seen.outcome, seen.backend, seen.sdk, target, seen.flow)
            # A new release may have another runtime than the one that the table assumes for it.
            elif seen.runtime == release.runtime or (seen.sdk, seen.backend) == (release.id, own):
                steps = [] if seen.backend is own else [f"seen with the {seen.backend} backend"]
                if own.has_c7x and seen.sdk != release.id and release.runtime_assumed:
                    steps.append(_ASSUMED_RUNTIME)
                for soc in EVERY_SOC:
                    where, target = f"ONNX Runtime {seen.runtime}", Target(release, SOCS[soc])
                    point = self.from_outcome(seen.outcome, seen.backend, where, target, seen.flow)
                    yield replace(point, inferred=tuple(steps))

    def _is_telling(self, seen: Observation, release: Release) -> bool:
        """To a reader, a toy that the trigger spares on a SoC says nothing of a model that it fires on."""
        from tidl_regress.catalog.toy import toy_of

        toy = toy_of(self.case, seen.variant, seen.flow)
        return bool(self._run or toy.triggered(Target(release, SOCS[seen.soc])))

    @cached_property
    def _reports(self) -> list[Report]:
        return [
            report
            for report in ([] if self._twin else self.case.header.reports)
            if report.says in {"fails", "works", "fixed"}
            and (not report.bits or self._bits in report.bits)
            and self.variant.name in (report.variants or [self.variant.name])
        ]

    def _reported(self, release: Release) -> Iterator[Known]:
        for report in self._reports:
            if release in report.covered:
                yield from self._from_report(report, release)
            elif alike := [each.id for each in report.covered if self._code(each) == self._code(release)]:
                step = _ASSUMED_RUNTIME if release.runtime_assumed else "it has the same ONNX Runtime"
                yield from (
                    replace(p.after(step), where=min(alike)) for p in self._from_report(report, release)
                )

    def _from_report(self, report: Report, release: Release | None) -> Iterator[Known]:
        is_limit = self.case.header.kind == "limit"
        steps = [f"the report's {field}" for field in report.inferred]
        if not (report.socs or self._by_runtime or (is_limit and report.vendor)):
            steps.append("the source names no SoC")
        state, failure = State.WORKS, None
        if report.says == "fails":
            state, failure = State.LIMIT if is_limit else State.FAILS, self.variant.failure
        about = state, Basis.REPORTED, failure, release.id if release else None, tuple(steps), release
        for soc in EVERY_SOC if self._by_runtime else report.named_socs or EVERY_SOC:
            for flow in report.flows or self.case.header.flows:
                yield Known(*about, soc, flow, conflict=report.conflict)


def _is_issue(point: Known) -> bool:
    return point.state.is_issue


evidence_of = lru_cache(maxsize=256)(Evidence)
