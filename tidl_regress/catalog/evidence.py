"""What is known of a case on a target. Evidence is stored as points; the rest is derived here."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.header import Report, Symptom
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.variant import Failure, Variant
from tidl_regress.outcome import Basis, Flow, Kind, Outcome, Stage
from tidl_regress.targets import SOCS, Release, Target

_ASSUMED_RUNTIME = "its ONNX Runtime is assumed to be the same"


class State(StrEnum):
    WORKS = "works"
    FAILS = "fails"
    LIMIT = "limit"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Known:
    state: State = State.UNKNOWN
    basis: Basis | None = None
    failure: Failure | None = None
    release: str | None = None
    """Where the evidence is from."""
    inferred: tuple[str, ...] = ()
    """Each step from the evidence to this target that no source made. Empty means this very target."""
    offloaded: frozenset[str] = frozenset()
    """The nodes that were observed on the C7x."""
    fix_promised: str | None = None
    conflict: str | None = None

    @classmethod
    def observed(cls, seen: Outcome, release: str) -> "Known":
        if seen.kind is not Kind.OK:
            return cls(
                State.FAILS,
                Basis.OBSERVED,
                Failure(Symptom(seen.kind), seen.stage, seen.signature_seen),
                release,
            )
        offloaded = seen.placement.offloaded if seen.placement else frozenset()
        return cls(State.WORKS, Basis.OBSERVED, release=release, offloaded=offloaded)

    @property
    def is_issue(self) -> bool:
        return self.state in {State.FAILS, State.LIMIT}

    def __str__(self) -> str:
        if self.state is State.UNKNOWN:
            return "nothing known"
        what = {State.WORKS: "works", State.FAILS: f"{self.failure}", State.LIMIT: f"limit: {self.failure}"}
        grade = [f"{self.basis} on {self.release}" if self.release else f"{self.basis}"]
        grade += [f"inferred: {', '.join(self.inferred)}"] if self.inferred else []
        grade += [f"fix promised for {self.fix_promised}"] if self.fix_promised else []
        return f"{what[self.state]} ({'; '.join(grade)})"


@dataclass(frozen=True)
class Evidence:
    """All that bears on one toy, or on its twin."""

    case: Case
    observations: Sequence[Observation] = ()
    """Only those of this very toy; the caller leaves out stale ones."""
    variant: Variant | None = None
    """None asks about the case as a whole."""
    bits: int | None = None
    twin: bool = False

    def known(
        self,
        target: Target,
        flow: Flow | None,
        backend: str = "tidl",
        seen_in_this_run: Callable[[Release], Known | None] = lambda _: None,
    ) -> Known:
        """The nearest evidence along the lineage, on the same SoC and flow. A flow of None takes any."""
        for release in target.release.lineage:
            if found := seen_in_this_run(release):
                break
            if self._mentioned.isdisjoint((release.id, self._code(release))):
                continue
            here = Target(release, target.soc)
            if found := next(self._observed(here, flow, backend), None) or _best(self._reported(here, flow)):
                break
        else:
            found = _best(self._limits_of_no_release(target, flow)) or Known()
            release = target.release
        if not self._same_code(release, target.release):
            found = replace(found, inferred=("carried from an earlier release", *found.inferred))
        return replace(found, fix_promised=self._promise() if found.state is State.FAILS else None)

    def reaching(self, last_stage: Stage) -> "Evidence":
        """For a run that goes this far. That host emulation was right says nothing about a board."""
        same = [seen for seen in self.observations if seen.last_stage is last_stage]
        settled = {(seen.sdk, seen.soc) for seen in same}
        other = [
            seen
            for seen in self.observations
            if (seen.sdk, seen.soc) not in settled
            and (seen.last_stage is Stage.BOARD or seen.outcome.kind is not Kind.OK)
        ]
        return replace(self, observations=[*same, *other])

    def is_blind(self, seen: Outcome, last_stage: Stage) -> bool:
        """Whether a run that went right stopped short of the board, where alone the case shows."""
        needs_a_board = not self.twin and self.failure.stage is Stage.BOARD
        return needs_a_board and last_stage is not Stage.BOARD and seen.kind is Kind.OK

    def elsewhere(self, target: Target) -> list[str]:
        """Each SoC and flow on which it fails with this release. That informs and excuses nothing."""
        return [
            f"{soc} ({flow})"
            for soc in target.release.served
            for flow in self.case.header.flows
            if self.known(Target(target.release, SOCS[soc]), flow).state is State.FAILS
        ]

    def from_outcome(self, seen: Outcome, release: str) -> Known:
        known = Known.observed(seen, release)
        is_limit = self.case.header.kind == "limit" and not self.twin and self.failure.matches(seen)
        return replace(known, state=State.LIMIT) if is_limit else known

    @property
    def failure(self) -> Failure:
        """The failure that the case describes."""
        return (self.variant or self.case).failure

    @property
    def _by_runtime(self) -> bool:
        return self.case.header.component == "onnxruntime"

    def _code(self, release: Release) -> str:
        return release.runtime if self._by_runtime else release.binaries

    def _same_code(self, one: Release, other: Release) -> bool:
        return self._code(one) == self._code(other)

    @cached_property
    def _mentioned(self) -> frozenset[str]:
        """The ids and code of the releases that any evidence speaks of. Most of a lineage has none."""
        reported = {release for report in self.case.header.reports for release in report.covered}
        return frozenset(
            [name for release in reported for name in (release.id, self._code(release))]
            + [name for seen in self.observations for name in (seen.sdk, seen.runtime)]
        )

    def _observed(self, target: Target, flow: Flow | None, backend: str) -> Iterator[Known]:
        release = target.release

        def bears(seen: Observation) -> bool:
            if self._by_runtime:
                # A new release may have another runtime than the one that the table assumes for it.
                return seen.runtime == release.runtime or (seen.sdk, seen.backend) == (release.id, backend)
            return (seen.sdk, seen.soc, seen.backend) == (release.id, target.soc.name, "tidl")

        def rank(seen: Observation) -> tuple[bool, ...]:
            # Asked about several variants or flows at once, a failure is the answer.
            return seen.backend != backend, seen.sdk != release.id, seen.outcome.kind is Kind.OK

        for seen in sorted(
            (each for each in self.observations if flow in {None, each.flow} and bears(each)), key=rank
        ):
            where = f"ONNX Runtime {seen.runtime}" if self._by_runtime else seen.sdk
            inferred = [] if seen.backend == backend else [f"seen with the {seen.backend} backend"]
            if backend != "arm" and seen.sdk != release.id and release.runtime_assumed:
                inferred.append(_ASSUMED_RUNTIME)
            yield replace(self.from_outcome(seen.outcome, where), inferred=tuple(inferred))

    def _reported(self, target: Target, flow: Flow | None) -> Iterator[Known]:
        release = target.release
        for report in self._reports(target, flow):
            if release in report.covered:
                yield self._from_report(report, release.id)
            elif alike := [other.id for other in report.covered if self._same_code(other, release)]:
                known = self._from_report(report, min(alike))
                step = _ASSUMED_RUNTIME if release.runtime_assumed else "it has the same ONNX Runtime"
                yield replace(known, inferred=(step, *known.inferred))

    def _limits_of_no_release(self, target: Target, flow: Flow | None) -> Iterator[Known]:
        for report in self._reports(target, flow):
            if self.case.header.kind == "limit" and report.says == "fails" and not report.releases:
                known = self._from_report(report, None)
                yield replace(known, inferred=("the source names no release in the table", *known.inferred))

    def _reports(self, target: Target, flow: Flow | None) -> Iterator[Report]:
        for report in [] if self.twin else self.case.header.reports:
            if (
                report.says in {"fails", "works", "fixed"}
                and (self._by_runtime or not report.socs or target.soc.name in report.named_socs)
                and (flow is None or flow in (report.flows or self.case.header.flows))
                and (not report.bits or self.bits in {None, *report.bits})
                and (not report.variants or not self.variant or self.variant.name in report.variants)
            ):
                yield report

    def _from_report(self, report: Report, release: str | None) -> Known:
        is_limit = self.case.header.kind == "limit"
        inferred = [f"the report's {field}" for field in report.inferred]
        if not (report.socs or self._by_runtime or (is_limit and report.vendor)):
            inferred.append("the source names no SoC")
        known = Known(State.WORKS, Basis.REPORTED, None, release, tuple(inferred), conflict=report.conflict)
        if report.says != "fails":
            return known
        return replace(known, state=State.LIMIT if is_limit else State.FAILS, failure=self.failure)

    def _promise(self) -> str | None:
        promises = [report for report in self.case.header.reports if report.says == "fix-promised"]
        return (
            ", ".join(name for report in promises for name in report.releases or [report.version or ""])
            or None
        )


def _best(points: Iterator[Known]) -> Known | None:
    """Of reports on one release: the most direct, and a failure before a claim that it works."""
    return min(points, key=lambda known: (len(known.inferred), not known.is_issue), default=None)
