"""How much a case's evidence says about one target, and so how a match is graded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import Evidence, Known, State
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.toy import Toy, case_evidence
from tidl_regress.catalog.variant import Variant
from tidl_regress.graphs.nodes import label
from tidl_regress.graphs.view import view
from tidl_regress.offload import Prediction, predict
from tidl_regress.options import Config
from tidl_regress.outcome import Basis, Flow, Stage
from tidl_regress.scan.result import Finding, Level
from tidl_regress.targets import SOCS, Release, Soc, Target

FLOW_NAMES = {Flow.ONNXRT: "the ONNX Runtime flow", Flow.TIDLRT: "the config-file flow"}
"""The flows that share TIDL's importer for ONNX, so that evidence from one bears on the other."""


@dataclass(frozen=True)
class Clue:
    """The nearest evidence on one SoC and flow."""

    known: Known
    soc: Soc
    flow: Flow
    release: Release
    """Where along the target's lineage it was found."""


@dataclass(frozen=True)
class Standing:
    """A case on a target, whatever the model."""

    case: Case
    config: Config

    @property
    def is_ruled_out(self) -> bool:
        """It belongs to another flow, or the evidence says that it works here."""
        if self.config.options.flow not in self.case.header.flows:
            return True
        return self._clue is not None and not self._clue.known.is_issue

    @property
    def works(self) -> str | None:
        """On what grounds it is known not to fail here, if it is."""
        if self._clue is None or self._clue.known.is_issue:
            return None
        return f"{self._clue.known.basis}{'' if self._is_covered else ', inferred'}"

    def grade(self, nodes: Sequence[str], prediction: Prediction) -> Finding | None:
        """The finding for the nodes that the trigger fires on, if they make one."""
        header, clue, doubts = self.case.header, self._clue, list(self._doubts())
        is_covered = self._is_covered
        offloaded = prediction.placement.offloaded
        is_remote = self._is_far
        if self._symptom is Symptom.FALLBACK:
            # Where nodes go is what the prediction knows best, so only direct evidence outranks it.
            if not is_covered and self._offloads_the_toy:
                return None
            if not is_covered or header.trigger == "broad":
                nodes = [node for node in nodes if node not in offloaded]
            is_remote &= header.trigger == "broad"
        elif header.component == "onnxruntime":
            if not header.optimiser and offloaded.issuperset(nodes):
                doubts.append("it is a fault on Arm, and the nodes are predicted to run on the C7x")
        elif not offloaded.isdisjoint(nodes):
            nodes = [node for node in nodes if node in offloaded or node in prediction.errors]
        elif not prediction.errors.keys() >= {*nodes}:
            doubts.append("the nodes are predicted to stay on Arm")
            # The importer looks at every node, so it can still fail on one that it would not offload.
            is_remote |= header.trigger == "broad" and header.stage is not Stage.COMPILE
        if not nodes:
            return None
        level = Level.REMOTE if is_remote else Level.POSSIBLE if doubts else Level.LIKELY
        basis = (clue and clue.known.basis) or Basis.REPORTED
        return Finding(
            self.case, level, tuple(nodes), self._symptom, basis, self._words(), not is_covered, tuple(doubts)
        )

    @cached_property
    def _evidence(self) -> Evidence:
        return case_evidence(self.case, self.config.bits)

    @cached_property
    def _clue(self) -> Clue | None:
        """This SoC's evidence, unless it says nothing, or says that it worked before it broke elsewhere."""
        own, header = self._nearest([self.config.soc]), self.case.header
        if header.component == "onnxruntime" or (own and (own.known.is_issue or not self._age(own))):
            return own
        other = self._nearest(soc for soc in SOCS.values() if soc.mma_width and soc != self.config.soc)
        return other if other and not (own and self._age(own) <= self._age(other)) else own

    def _nearest(self, socs: Iterable[Soc]) -> Clue | None:
        release, own_flow = self.config.release, self.config.options.flow
        flows = [flow for flow in self.case.header.flows if flow is own_flow or flow in FLOW_NAMES]
        ancestors = {ancestor.id: ancestor for ancestor in release.lineage}
        clues = [
            Clue(known, soc, flow, ancestors.get(known.release or "", release))
            for soc in socs
            for flow in flows
            if (known := self._evidence.known(Target(release, soc), flow)).state is not State.UNKNOWN
        ]

        def rank(clue: Clue) -> tuple[object, ...]:
            known = clue.known
            return (
                not known.release,
                self._age(clue),
                bool(known.inferred),
                clue.flow is not own_flow,
                not known.is_issue,
            )

        return min(clues, key=rank, default=None)

    def _age(self, clue: Clue) -> int:
        return self.config.release.lineage.index(clue.release)

    @property
    def _is_covered(self) -> bool:
        return self._clue is not None and self._clue.soc == self.config.soc and not self._clue.known.inferred

    @property
    def _is_far(self) -> bool:
        """Whether the evidence is too far away for this trigger. An exact one reaches further."""
        clue, release = self._clue, self.config.release
        if clue is None:
            return True
        is_old, is_foreign = clue.release.line[0] < release.line[0], clue.soc != self.config.soc
        if self.case.header.trigger == "exact":
            return is_old and is_foreign
        return is_old or (is_foreign and clue.release.line != release.line)

    @cached_property
    def _variants(self) -> list[Variant]:
        soc = self.config.soc.name
        return [variant for variant in self.case.variants if soc in variant.socs]

    @cached_property
    def _symptom(self) -> Symptom:
        """The case's own, unless its variants for this SoC and bit width agree on another."""
        header = self.case.header
        alike = [variant for variant in self._variants if self.config.bits == variant.options.bits]
        symptoms = {variant.failure.symptom for variant in alike}
        return symptoms.pop() if len(symptoms) == 1 else header.symptom

    @cached_property
    def _offloads_the_toy(self) -> bool:
        """If so, a matching node that stays on Arm does that for some other reason."""

        def is_offloaded(variant: Variant) -> bool:
            config = Config(self.config.target, variant.options_in(self.config.options.flow))
            toy = view(Toy(self.case, variant).model)
            suspects = map(label, self.case.suspects(toy.graph, config))
            return predict(toy, config).placement.offloaded.issuperset(suspects)

        return self.case.has_toy and bool(self._variants) and all(map(is_offloaded, self._variants))

    def _doubts(self) -> Iterable[str]:
        if self.case.header.trigger == "broad":
            yield "the trigger flags more than the evidence shows"
        if self._clue is None:
            yield "no evidence is from this release or one before it"
            return
        if self._clue.soc != self.config.soc:
            yield "the evidence is from another SoC"
        for step in self._clue.known.inferred:
            yield f"inferred: {step}"

    def _words(self) -> str:
        if self._clue is None:
            failing = [report for report in self.case.header.reports if report.says in {"fails", "fixed"}]
            where = sorted(
                {f"{r.says} in {name}" for r in failing for name in r.releases or [r.version or ""] if name}
            )
            return f"{Basis.REPORTED} elsewhere: {', '.join(where) or 'the source names no release'}"
        clue, known = self._clue, self._clue.known
        words = f"{known.basis} on {known.release}" if known.release else f"{known.basis}"
        if self.case.header.component == "tidl":
            words += f" for {clue.soc}, in {FLOW_NAMES.get(clue.flow, clue.flow)}"
        # The words already show a step from an earlier release.
        if len(known.inferred) > (clue.release.binaries != self.config.release.binaries):
            words += "; partly inferred"
        return words + (f"; fix promised for {known.fix_promised}" if known.fix_promised else "")
