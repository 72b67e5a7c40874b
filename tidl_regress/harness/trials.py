"""One case, variant, flow and target: from building the toy to its verdict."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tidl_regress.backends.base import Backend
from tidl_regress.catalog import Case, Catalog
from tidl_regress.catalog.evidence import Evidence, Known, State, evidence_of
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.status import Status, expected, variant_status
from tidl_regress.catalog.toy import Toy, home_target, toy_of
from tidl_regress.catalog.variant import Variant
from tidl_regress.errors import BoardLost, Unavailable, UserError
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.outcome import Basis, Flow, Kind, Origin, Outcome, Stage
from tidl_regress.results.report import NO_TOY, Result, Seen
from tidl_regress.results.verdict import FAILING, Verdict, backs, judge, judge_prediction, lost_offload
from tidl_regress.targets import Selection, Target


@dataclass(frozen=True)
class Trial(ABC):
    """One item of a run."""

    flow: Flow
    target: Target
    previous: Target | None = field(default=None, kw_only=True)
    """Its nearest ancestor in this run, whose result is evidence for this one."""

    @property
    @abstractmethod
    def labels(self) -> dict[str, str]:
        """The result's `case`, `variant` and `title`."""

    @property
    def group(self) -> str:
        """Trials of one group share runs, and so should share a runner."""
        return self.labels["case"]

    def by_itself(self) -> "Trial":
        """The same, in a compile of its own."""
        return self

    @abstractmethod
    def _judge(self, runner: Runner, fresh: bool) -> dict[str, Any]:
        """The result's other fields. It may raise UserError or Unavailable."""

    def result(self, runner: Runner, *, fresh: bool = False) -> Result:
        """`fresh` runs it again, past the cache."""
        backend = runner.backend
        try:
            fields = self._judge(runner, fresh)
        except Unavailable as error:
            fields = {
                "verdict": Verdict.NOT_RUN,
                "reason": str(error),
                "cut_short": isinstance(error, BoardLost),
            }
        except UserError as error:
            fields = {"verdict": Verdict.INCONCLUSIVE, "reason": str(error)}
        if fields.get("outcome"):
            tools = runner.tools(self.target, self.flow)
            fields |= {"basis": backend.origin.basis, "origin": backend.origin.words}
            fields |= {"fingerprint": tools.fingerprint, "runtime": tools.runtime}
        where = {"sdk": self.target.release.id, "soc": self.target.soc.name, "flow": self.flow}
        how = {"backend": backend.origin, "last_stage": backend.last_stage}
        return Result.model_validate({**self.labels, **where, **how, **fields})


@dataclass(frozen=True)
class CaseTrial(Trial):
    case: Case
    variant: Variant

    @property
    def labels(self) -> dict[str, str]:
        return {"case": self.case.id, "variant": self.variant.name, "title": self.case.title}

    def _judge(self, runner: Runner, fresh: bool) -> dict[str, Any]:
        origin = runner.backend.origin
        if obstacle := self._obstacle(runner.backend):
            return {**_describe(self.status(), Known()), "verdict": Verdict.NOT_RUN, "reason": obstacle}
        toy = toy_of(self.case, self.variant.name, self.flow)
        seen, earlier = self._observe(toy, runner, self.target, fresh), self._earlier(toy, runner)
        status, known = self.status(earlier), self._expected(toy, runner, earlier)
        assert seen.outcome
        try:
            twin = self._observe(toy.twin, runner, self.target, fresh)
        except Unavailable as error:
            # The toy may be what wedged the board, and that must not be lost.
            if seen.outcome.kind is Kind.OK:
                raise
            verdict = judge(known, seen.outcome, origin, status.state)
            reason = f"{origin.tells(seen.outcome)}; the healthy twin was not run: {error}"
            return {**dict(seen), **_describe(status, known), "verdict": verdict, "reason": reason}
        assert twin.outcome
        if origin.is_prediction:
            verdict, reason = self._on_prediction(toy, status, known, seen.outcome)
            if verdict is Verdict.NOT_RUN:
                return {**_describe(status, known), "verdict": verdict, "reason": reason}
        else:
            verdict, reason = self._on_run(toy, status, known, seen.outcome, runner)
            verdict, reason = self._with_twin(toy.twin, twin.outcome, verdict, reason, runner)
            reason += ", so this is not put down to the case's cause" * (
                Kind.OK not in {seen.outcome.kind, twin.outcome.kind}
            )
        seen = seen.model_copy(update={"notes": (*seen.notes, *self._stale(toy))})
        return {**dict(seen), **_describe(status, known), "twin": twin, "verdict": verdict, "reason": reason}

    def status(self, earlier: Known | None = None) -> Status:
        if self.flow not in self.variant.flows:
            return Status()
        evidence = evidence_of(self.case, self.variant, self.variant.options.bits)
        return variant_status(evidence, self.target, self.flow, earlier)

    def _obstacle(self, backend: Backend) -> str | None:
        header = self.case.header
        flows = self.variant.flows
        if not self.case.has_toy:
            return NO_TOY
        if self.flow not in flows:
            return f"it belongs to the {' or '.join(flows)} flow"
        if not self.case.shows_on(backend.origin):
            return "it is TIDL's, and the arm backend runs only ONNX Runtime"
        if backend.origin.is_prediction and header.component == "onnxruntime":
            return "it is ONNX Runtime's, which is not predicted; --backend arm runs it"
        toy, release = toy_of(self.case, self.variant.name, self.flow), self.target.release
        # A missing kernel is for the run to show, so no node is taken to be on Arm.
        too_new, twin_too = (unloadable(each.model, release, on_arm=()) for each in (toy, toy.twin))
        # Where the twin loads and the symptom is a refusal, being too new may be the very point.
        return None if self.variant.failure.symptom is Symptom.COMPILE_ERROR and not twin_too else too_new

    def _observe(self, toy: Toy, runner: Runner, target: Target, fresh: bool = False) -> Seen:
        original = toy_of(self.case, self.variant.name, self.flow)
        suspects = original.triggered(target) or original.triggered(home_target(self.case, self.variant))
        if not suspects:
            # With no suspect, any offloaded node would do for a pass.
            raise UserError(f"{self.case.folder / 'model.py'}: the trigger finds nothing in the toy")
        return runner.observe(Subject.of_toy(toy, suspects), target, fresh=fresh)

    def _evidence(self, toy: Toy, backend: Backend) -> Evidence:
        """A prediction is held to what a reader is told."""
        run = None if backend.origin.is_prediction else backend.origin
        return evidence_of(
            self.case, self.variant, self.variant.options.bits, run, backend.last_stage, toy.is_twin
        )

    def _expected(self, toy: Toy, runner: Runner, earlier: Known | None) -> Known:
        known = expected(self._evidence(toy, runner.backend), self.target, self.flow, earlier)
        # Reports speak of what the trigger finds; a toy that it spares here is as healthy as a twin.
        return Known() if known.basis is Basis.REPORTED and not toy.triggered(self.target) else known

    def _earlier(self, toy: Toy, runner: Runner) -> Known | None:
        """What this run saw on the release before."""
        previous, backend = self.previous, runner.backend
        if not previous or backend.origin.is_prediction:
            return None
        try:
            if replace(self, target=previous)._obstacle(backend):
                return None
            outcome = self._observe(toy, runner, previous).outcome
        except (UserError, Unavailable):
            return None
        evidence = self._evidence(toy, backend)
        if not outcome or evidence.is_blind(outcome, backend.origin, backend.last_stage):
            return None
        where = f"{previous.release} in this run"
        return evidence.from_outcome(outcome, backend.origin, where, previous, self.flow)

    def _on_run(
        self, toy: Toy, status: Status, known: Known, seen: Outcome, runner: Runner
    ) -> tuple[Verdict, str]:
        origin, last_stage = runner.backend.origin, runner.backend.last_stage
        verdict, reason = judge(known, seen, origin, status.state), origin.tells(seen)
        if lost := lost_offload(known, seen):
            return verdict, f"{reason}; no longer offloaded: {', '.join(lost)}"
        failed_on_a_board = known.failure and known.failure.stage is Stage.BOARD is not last_stage
        is_blind = self._evidence(toy, runner.backend).is_blind(seen, origin, last_stage)
        if is_blind or (failed_on_a_board and seen.kind is Kind.OK):
            part = self.case.header.closed_part if origin is Origin.SOURCE_BUILD else None
            needs = f"its cause is in the {part}, which is closed" if part else "it shows only on a board"
            return Verdict.NOT_RUN, f"{needs}; host emulation was right"
        if verdict is Verdict.NEW and status.known.state.is_issue:
            reason += "; evidence from another SoC, flow or release does not excuse it"
        return verdict, reason

    def _with_twin(
        self, twin: Toy, seen: Outcome, verdict: Verdict, reason: str, runner: Runner
    ) -> tuple[Verdict, str]:
        known = self._expected(twin, runner, self._earlier(twin, runner))
        own = judge(known, seen, runner.backend.origin)
        if seen.kind is not Kind.OK or own in FAILING:
            reason += f"; the healthy twin is {own}: {seen}"
            reason += (
                f", no longer offloaded: {', '.join(lost)}" if (lost := lost_offload(known, seen)) else ""
            )
        return own if own in FAILING and verdict not in FAILING else verdict, reason

    def _on_prediction(
        self, toy: Toy, status: Status, known: Known, predicted: Outcome
    ) -> tuple[Verdict, str]:
        may_fail = status.state in {State.FAILS, State.POSSIBLE} and self.case.header.kind != "limit"
        verdict = judge_prediction(known, predicted, may_fail and bool(toy.triggered(self.target)))
        if verdict is not Verdict.NOT_RUN:
            standing = "backed by" if backs(known, predicted) else "against" if known.basis else "with"
            return verdict, f"predicted {predicted}; {standing} {known}"
        if known.conflict and not backs(known, predicted):
            return verdict, f"the prediction ({predicted.kind}) and a report conflict: {known.conflict}"
        name = ", ".join(self.case.header.aliases) or self.case.id
        return verdict, f"the toy is sound, but only TI's tools can show {name}: {status}"

    def _stale(self, toy: Toy) -> Iterator[str]:
        for each in (toy, toy.twin):
            if files := {seen.file_name for seen in each.observations if seen.digest != each.job.digest}:
                yield f"stale, since the toy has changed, and not used: {', '.join(sorted(files))}"
                return


def plan(catalog: Catalog, selection: Selection, flows: Sequence[Flow] = (Flow.ONNXRT,)) -> list[CaseTrial]:
    """Every case and variant on every target that it applies to."""
    previous = {target: selection.before(target) for target in selection.targets}
    return [
        CaseTrial(flow, target, case, variant, previous=previous[target])
        for case in catalog.cases.values()
        for variant in case.variants
        # A case of another flow is still listed once, so that the run says what it left out.
        for flow in [flow for flow in flows if flow in variant.flows] or flows[:1]
        for target in selection.targets
        if target.soc.name in variant.socs
    ]


def _describe(status: Status, known: Known) -> dict[str, Any]:
    issue = ("on this target" if status.grade.is_direct else "inferred") if status.state.is_issue else None
    held_to = f"; this run is held to: {known}" if known.basis and known != status.known else ""
    return {"known": f"{status}{held_to}", "known_issue": issue}
