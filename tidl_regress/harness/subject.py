"""A model under test, with all that is needed to say what became of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

from tidl_regress.backends.base import Run
from tidl_regress.catalog.toy import Toy
from tidl_regress.compare import LIMITS, Frames, compare
from tidl_regress.graphs.nodes import label
from tidl_regress.job import Job
from tidl_regress.outcome import Kind, Outcome, Placement, Stage


@dataclass(frozen=True)
class Subject:
    job: Job
    reference: Frames
    suspects: frozenset[str] | None = frozenset()
    """Nodes that must be on the C7x. Empty asks for any node there; None does not ask."""
    signature_seen: Callable[[str], bool] = lambda log: False
    limit: float | None = None
    """Replaces the limit for the bit width."""

    @classmethod
    def of_toy(cls, toy: Toy, suspects: frozenset[str]) -> "Subject":
        """`suspects` are the toy's; the twin is asked about those that it has too."""
        header = toy.case.header
        own = suspects.intersection(map(label, toy.graph)) if header.component == "tidl" else None
        return cls(toy.job, toy.reference, own, header.signature_seen)

    def assess(self, run: Run) -> Outcome:
        outcome = run.failure or self._assess_outputs(run)
        return replace(outcome, placement=run.placement, signature_seen=self.signature_seen(run.log))

    def _assess_outputs(self, run: Run) -> Outcome:
        # With nothing offloaded, nothing was quantised.
        quantised = run.placement is not None and run.placement.subgraphs
        limit = self.limit or LIMITS[self.job.options.bits if quantised else 32]
        difference = compare(run.outputs, self.reference)
        error = difference.error if math.isfinite(difference.error) else None
        outcome = Outcome(difference.kind(limit), run.stage, difference.detail, error, limit)
        # A run on Arm matches the reference perfectly, so right outputs alone prove nothing.
        if outcome.kind is Kind.OK and run.placement and (left := self._left_on_arm(run.placement)):
            return replace(outcome, kind=Kind.FALLBACK, stage=Stage.COMPILE, detail=f"on Arm: {left}")
        return outcome

    def _left_on_arm(self, placement: Placement) -> str:
        if self.suspects is None:
            return ""
        return ", ".join(sorted(self.suspects - placement.offloaded)) or (
            "" if placement.subgraphs else "all"
        )
