"""One case, variant, flow and target: from building the toy to its verdict."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from tidl_regress.backends.base import Backend
from tidl_regress.catalog import Case, Catalog
from tidl_regress.catalog.evidence import Evidence, Known
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.toy import Toy, home_target, toy_of
from tidl_regress.catalog.variant import Variant
from tidl_regress.errors import BoardLost, Unavailable, UserError
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.outcome import Flow, Kind, Outcome
from tidl_regress.results.report import NO_TOY, Result, Seen
from tidl_regress.results.verdict import FAILING, Verdict, backs, judge, judge_prediction, lost_offload
from tidl_regress.targets import Release, Selection, Target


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
        if obstacle := self._obstacle(runner.backend):
            known = self._known_without_running(runner.backend)
            return {**_describe(known), "verdict": Verdict.NOT_RUN, "reason": obstacle}
        toy = toy_of(self.case, self.variant.name, self.flow)
        seen, known = self._observe(toy, runner, self.target, fresh), self._known(toy, runner)
        assert seen.outcome
        try:
            twin = self._observe(toy.twin, runner, self.target, fresh)
        except Unavailable as error:
            # The toy may be what wedged the board, and that must not be lost.
            if seen.outcome.kind is Kind.OK:
                raise
            verdict = judge(known, seen.outcome, runner.backend.last_stage)
            reason = f"{runner.backend.origin.tells(seen.outcome)}; the healthy twin was not run: {error}"
            return {**dict(seen), **_describe(known), "verdict": verdict, "reason": reason}
        assert twin.outcome
        if runner.backend.origin.is_prediction:
            verdict, reason = self._on_prediction(toy, known, seen.outcome)
            if verdict is Verdict.NOT_RUN:
                return {**_describe(known), "verdict": verdict, "reason": reason}
        else:
            verdict, reason = self._on_run(toy, known, seen.outcome, twin.outcome, runner)
        seen = seen.model_copy(update={"notes": (*seen.notes, *self._stale(toy))})
        return {**dict(seen), **_describe(known), "twin": twin, "verdict": verdict, "reason": reason}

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
        # Where the twin loads and the symptom is a refusal, being too new may be the very point.
        is_the_point = self.variant.failure.symptom is Symptom.COMPILE_ERROR and not unloadable(
            toy.twin.model, release
        )
        return None if is_the_point else unloadable(toy.model, release)

    def _observe(self, toy: Toy, runner: Runner, target: Target, fresh: bool = False) -> Seen:
        original = toy_of(self.case, self.variant.name, self.flow)
        suspects = original.triggered(target) or original.triggered(home_target(self.case, self.variant))
        if not suspects:
            # With no suspect, any offloaded node would do for a pass.
            raise UserError(f"{self.case.folder / 'model.py'}: the trigger finds nothing in the toy")
        return runner.observe(Subject.of_toy(toy, suspects), target, fresh=fresh)

    def _known(self, toy: Toy, runner: Runner) -> Known:
        backend = runner.backend
        # Reports speak of what the trigger finds; a toy that it spares here is as healthy as a twin.
        evidence = toy.evidence if toy.triggered(self.target) else replace(toy.evidence, twin=True)
        evidence = evidence.reaching(backend.last_stage)

        def seen_in_this_run(ancestor: Release) -> Known | None:
            previous = self.previous
            if not previous or ancestor != previous.release or backend.origin.is_prediction:
                return None
            try:
                if replace(self, target=previous)._obstacle(backend):
                    return None
                outcome = self._observe(toy, runner, previous).outcome
            except (UserError, Unavailable):
                return None
            if not outcome or evidence.is_blind(outcome, backend.last_stage):
                return None
            return evidence.from_outcome(outcome, f"{ancestor} in this run")

        return evidence.known(self.target, self.flow, _evidence_of(backend), seen_in_this_run)

    def _known_without_running(self, backend: Backend) -> Known:
        if self.flow not in self.variant.flows:
            return Known()
        if self.case.has_toy:
            evidence = toy_of(self.case, self.variant.name, self.flow).evidence
        else:
            evidence = Evidence(self.case, variant=self.variant)
        return evidence.known(self.target, self.flow, _evidence_of(backend))

    def _on_run(
        self, toy: Toy, known: Known, seen: Outcome, twin: Outcome, runner: Runner
    ) -> tuple[Verdict, str]:
        last_stage = runner.backend.last_stage
        verdict, reason = judge(known, seen, last_stage), runner.backend.origin.tells(seen)
        if lost := lost_offload(known, seen):
            reason += f"; no longer offloaded: {', '.join(lost)}"
        elif verdict is Verdict.NOT_RUN or toy.evidence.is_blind(seen, last_stage):
            verdict, reason = Verdict.NOT_RUN, "it shows only on a board; host emulation was right"
        elif verdict is Verdict.NEW and (elsewhere := toy.evidence.elsewhere(self.target)):
            reason += f"; it is known to fail only on {', '.join(elsewhere)}"
        twin_known = self._known(toy.twin, runner)
        twin_verdict = judge(twin_known, twin, last_stage)
        if twin.kind is not Kind.OK or twin_verdict in FAILING:
            lost = lost_offload(twin_known, twin)
            reason += f"; the healthy twin is {twin_verdict}: {twin}"
            reason += f", no longer offloaded: {', '.join(lost)}" if lost else ""
            reason += ", so this is not put down to the case's cause" if seen.kind is not Kind.OK else ""
        return twin_verdict if twin_verdict in FAILING and verdict not in FAILING else verdict, reason

    def _on_prediction(self, toy: Toy, known: Known, predicted: Outcome) -> tuple[Verdict, str]:
        elsewhere = (
            toy.evidence.elsewhere(self.target) if known.basis is None and toy.triggered(self.target) else []
        )
        verdict = judge_prediction(known, predicted, bool(elsewhere))
        if verdict is not Verdict.NOT_RUN:
            standing = "backed by" if backs(known, predicted) else "against" if known.basis else "with"
            return verdict, f"predicted {predicted}; {standing} {known}"
        if known.conflict and not backs(known, predicted):
            return verdict, f"the prediction ({predicted.kind}) and a report conflict: {known.conflict}"
        name = ", ".join(self.case.header.aliases) or self.case.id
        evidence = f"known on {', '.join(elsewhere)}" if elsewhere else str(known)
        return verdict, f"the toy is sound, but only TI's tools can show {name}: {evidence}"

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


def _evidence_of(backend: Backend) -> str:
    """A prediction is of what TI's tools would do."""
    return "tidl" if backend.origin.is_prediction else backend.origin


def _describe(known: Known) -> dict[str, Any]:
    issue = ("inferred" if known.inferred else "on this target") if known.is_issue else None
    return {"known": str(known), "known_issue": issue}
