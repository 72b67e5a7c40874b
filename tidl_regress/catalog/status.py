"""A case's status on a target. `scan`, `cases`, a run and the site all ask here.

docs/verdicts.md gives the rules by which evidence is carried.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property, lru_cache

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.evidence import CARRIED, Evidence, Known, State, evidence_of
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.variant import Variant
from tidl_regress.outcome import Basis, Flow, Kind, Origin, Stage
from tidl_regress.targets import SOCS, Release, Target

FLOW_NAMES = {Flow.ONNXRT: "the ONNX Runtime flow", Flow.TIDLRT: "the config-file flow"}
"""The flows that share TIDL's importer for ONNX, so that evidence from one bears on the other."""

_OTHER_SOC = "the evidence is from another SoC"


class Grade(StrEnum):
    """How a status is known, best first."""

    OBSERVED = "observed"
    SOURCE_BUILD = "source-build"
    REPORTED = "reported"
    INFERRED = "inferred"
    PROMISED = "promised"
    PREDICTED = "predicted"
    UNKNOWN = "unknown"

    @property
    def is_direct(self) -> bool:
        return self in {Grade.OBSERVED, Grade.SOURCE_BUILD, Grade.REPORTED}


_ORDER = {
    member: place for ranking in (State, Grade) for place, member in enumerate(ranking) if member != "unknown"
}


@dataclass(frozen=True)
class Status:
    state: State = State.UNKNOWN
    grade: Grade = Grade.UNKNOWN
    known: Known = field(default_factory=Known)
    """The evidence that it rests on, which may be of another release, SoC or flow."""
    flow: Flow | None = None
    promise: str = ""
    """The releases for which a fix was promised."""

    @cached_property
    def rank(self) -> tuple[int, int]:
        """The worst first, and of those the best known."""
        return _ORDER.get(self.state, len(State)), _ORDER.get(self.grade, len(Grade))

    @property
    def label(self) -> str:
        if self.grade is Grade.PROMISED:
            return "fix promised"
        grade = Origin.SOURCE_BUILD.label if self.grade is Grade.SOURCE_BUILD else self.grade
        state = self.state.replace("-", " ")
        return state if self.state in {State.UNKNOWN, State.POSSIBLE} else f"{state}, {grade}"

    def __str__(self) -> str:
        return self._words

    @cached_property
    def _words(self) -> str:
        known = self.known
        words = [str(known)]
        if known.flow and known.flow is not self.flow:
            words[0] += f" in {FLOW_NAMES[known.flow]}"
        if self.grade in {Grade.PREDICTED, Grade.UNKNOWN} and known.basis:
            words = [self.label, f"{'elsewhere' if known.inferred else 'here'}: {words[0]}"]
        elif self.state is not known.state:
            words[0] = f"{self.state.replace('-', ' ')}: {words[0]}"
        return "; ".join(words + [f"fix promised for {self.promise}"] * bool(self.promise))


def status(case: Case, target: Target, flow: Flow | None = None, bits: int | None = None) -> Status:
    """The worst over the variants that are meant. A flow or a bit width of None takes any."""
    reported_widths = [width for report in case.header.reports for width in report.bits]
    candidates = [
        (_remembered(evidence, evidence.stand_in(target.release), target.soc.name, each), evidence)
        for variant in variants_for(case, target, bits)
        for width in ([bits] if bits else sorted({variant.options.bits, *reported_widths}))
        for evidence in [evidence_of(case, variant, width)]
        for each in variant.flows
        if flow in {None, each}
    ]
    worst = None
    for found, evidence in candidates:
        # Placing a toy is dear, and can only soften a status.
        if not worst or found.rank < worst.rank:
            found = _softened(found, evidence, target)
            worst = found if not worst or found.rank < worst.rank else worst
    return worst or Status()


def variants_for(case: Case, target: Target, bits: int | None) -> Sequence[Variant]:
    """Those for this SoC and bit width or, where there is none, those that come nearest."""
    on_soc = [variant for variant in case.variants if target.soc.name in variant.socs] or case.variants
    return [variant for variant in on_soc if variant.options.bits == bits] or on_soc


def variant_status(evidence: Evidence, target: Target, flow: Flow, earlier: Known | None = None) -> Status:
    return _softened(_by_evidence(evidence, target, flow, earlier), evidence, target)


def _remembered(evidence: Evidence, release: Release, soc: str, flow: Flow) -> Status:
    """A release that the table lacks may come again with another parent, so it is not remembered."""
    work_out = _of_the_table if release.row else _of_the_table.__wrapped__
    return work_out(evidence, release, soc, flow)


@lru_cache(maxsize=1024)
def _of_the_table(evidence: Evidence, release: Release, soc: str, flow: Flow) -> Status:
    return _by_evidence(evidence, Target(release, SOCS[soc]), flow, None)


def _by_evidence(evidence: Evidence, target: Target, flow: Flow, earlier: Known | None) -> Status:
    alike = [each for each in evidence.variant.flows if each is not flow and {each, flow} <= {*FLOW_NAMES}]
    state, known = _nearest(evidence, target, [flow, *alike], earlier)
    if state is State.UNKNOWN:
        return Status(known=known, flow=flow)
    is_source_build = known.origin is Origin.SOURCE_BUILD
    grade = (
        Grade.INFERRED
        if known.inferred
        else Grade.SOURCE_BUILD
        if is_source_build
        else Grade(f"{known.basis}")
    )
    return Status(state, grade, known, flow)


def _softened(found: Status, evidence: Evidence, target: Target) -> Status:
    if found.state in {State.WORKS, State.UNKNOWN} or not found.flow:
        return found
    return _with_promise(_with_offload(found, evidence, target, found.flow), evidence, target)


def expected(evidence: Evidence, target: Target, flow: Flow, earlier: Known | None = None) -> Known:
    """What a run is held to. Other SoCs and flows inform a reader, and never excuse a failure."""
    soc = target.soc.name
    own = (
        point for points in evidence.along(target, [flow], earlier) for point in points if point.soc == soc
    )
    limits = (p for p in evidence.of_no_release if (p.state, p.soc, p.flow) == (State.LIMIT, soc, flow))
    nearest = next(own, None) or next(limits, Known())
    # A run that saw it work stays the mark to meet; a report that a later failure has overtaken does not.
    is_claim = (nearest.state, nearest.basis) == (State.WORKS, Basis.REPORTED)
    return (
        Known() if is_claim and _nearest(evidence, target, [flow], earlier)[0] is not State.WORKS else nearest
    )


def _nearest(
    evidence: Evidence, target: Target, flows: Sequence[Flow], earlier: Known | None
) -> tuple[State, Known]:
    soc, reach = target.soc.name, evidence.case.header.reach

    def own_first(points: Sequence[Known]) -> list[Known]:
        bearing = (p for p in points if p.flow in flows and (p.soc == soc or reach != "named-socs"))
        return sorted(bearing, key=lambda point: point.soc != soc)

    def placed(point: Known) -> Known:
        if point.soc != soc:
            return replace(point, where=f"{point.where or 'no named release'} for {point.soc}").after(
                _OTHER_SOC
            )
        return point

    foreign, broke_elsewhere = None, False
    for points in filter(None, map(own_first, evidence.along(target, flows, earlier))):
        if points[0].soc != soc:
            foreign = foreign or placed(points[0])
            broke_elsewhere |= any(point.state is State.FAILS for point in points)
        elif foreign and (reach == "every-soc" or (broke_elsewhere and points[0].state is State.WORKS)):
            break
        else:
            return points[0].state, points[0]
    if foreign and reach == "every-soc":
        return foreign.state, foreign
    unplaced = next(map(placed, own_first(evidence.of_no_release)), None)
    if unplaced and (unplaced.state, unplaced.soc) == (State.LIMIT, soc):
        return State.LIMIT, unplaced
    if foreign and (foreign.state.is_issue or not unplaced or unplaced.soc != soc):
        return State.POSSIBLE if foreign.state.is_issue else State.UNKNOWN, foreign
    if unplaced:
        return State.POSSIBLE, unplaced
    # A defect has a release where it was first seen, and not a first release.
    later = own_first(evidence.first_seen) if evidence.case.header.kind == "defect" else []
    return (
        (State.POSSIBLE, placed(later[0]).after("first seen on a later release"))
        if later
        else (State.UNKNOWN, Known())
    )


def _with_offload(found: Status, evidence: Evidence, target: Target, flow: Flow) -> Status:
    """What cannot happen where the toy's suspects are placed is not carried there."""
    from tidl_regress.catalog.toy import toy_of  # A remembered status does without onnx.

    case, failure, known = evidence.case, evidence.variant.failure, found.known
    is_other_failure = known.outcome is not None and not failure.matches(known.outcome)
    if is_other_failure:
        found = replace(found, state=State.POSSIBLE)
    if not (case.has_toy and case.header.component == "tidl" and flow in FLOW_NAMES):
        return found
    toy = toy_of(case, evidence.variant.name, flow)
    if is_other_failure and (seen := known.outcome):
        is_fallback, placement = seen.kind is Kind.FALLBACK, seen.placement
        if (is_fallback and not known.inferred) or toy.is_on_arm(target):
            if is_fallback or (placement and toy.triggered(target).issubset(placement.arm)):
                return replace(found, state=State.NOT_OFFLOADED)
            # The run did not show them on Arm. If it showed them elsewhere, it outranks the rules.
            if known.inferred or not placement:
                return Status(State.NOT_OFFLOADED, Grade.PREDICTED, known, flow)
    elif known.inferred and failure.symptom is Symptom.FALLBACK:
        if toy.is_offloaded(target):
            return Status(State.WORKS, Grade.PREDICTED, known, flow)
    elif known.inferred and toy.is_on_arm(target):
        # The importer looks at every node, so it can fail on one that it never offloaded.
        never_needed_offload = failure.stage is Stage.COMPILE or failure.symptom is Symptom.COMPILE_ERROR
        if known.release and known.soc:
            never_needed_offload = toy.is_on_arm(Target(known.release, SOCS[known.soc]))
        if not never_needed_offload:
            return Status(State.NOT_OFFLOADED, Grade.PREDICTED, known, flow)
    return found


def _with_promise(found: Status, evidence: Evidence, target: Target) -> Status:
    """A promise leaves the issue standing, and a failure after the promised release has broken it."""
    promises = [report for report in evidence.case.header.reports if report.says == "fix-promised"]
    if found.state is not State.FAILS or not promises:
        return found
    lineage, seen_on = target.release.lineage, found.known.release
    since = lineage[: lineage.index(seen_on)] if seen_on and CARRIED in found.known.inferred else ()
    is_due = any(not report.covered.isdisjoint(since) for report in promises)
    names = ", ".join(name for report in promises for name in report.releases or [report.version or ""])
    return replace(found, grade=Grade.PROMISED if is_due else found.grade, promise=names)
