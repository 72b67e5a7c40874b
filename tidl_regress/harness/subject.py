"""A model under test, with all that is needed to say what became of it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tidl_regress.backends.base import Run
from tidl_regress.catalog.toy import Toy
from tidl_regress.compare import LIMITS, MEASURE, Difference, Frames, compare
from tidl_regress.errors import gist
from tidl_regress.graphs.meanings import meanings
from tidl_regress.graphs.nodes import label
from tidl_regress.harness.noise import healthy_difference, is_quantised
from tidl_regress.job import Job
from tidl_regress.outcome import Kind, Outcome, Placement, Stage
from tidl_regress.targets import Target

_AGAINST_LOSS = (
    "healthy fixed point loses as much, so this is no sign of a defect, though it could hide one. {bits}"
    "Give outputs of unlike ranges a tensor each, calibrate on real inputs, or accept the loss with --limit"
)
_MORE_BITS = "Try --bits 16, or 16 bits for single layers. "
_AGAINST_LOSS_IN_FLOAT = "the model itself moves as much when the last places of its floats change"


@dataclass(frozen=True)
class Subject:
    job: Job
    reference: Frames
    suspects: frozenset[str] | None = frozenset()
    """Nodes that must be on the C7x. Empty asks for any node there; None does not ask."""
    signature_seen: Callable[[str], bool] = lambda log: False
    limit: float | None = None
    """Replaces the limit for the bit width."""
    is_toy: bool = False
    """Its case says what to do, so it gets no advice."""
    _healthy: dict[object, Difference] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of_toy(cls, toy: Toy, suspects: frozenset[str]) -> "Subject":
        """`suspects` are the toy's; the twin is asked about those that it has too."""
        header = toy.case.header
        own = suspects.intersection(map(label, toy.graph)) if header.component == "tidl" else None
        return cls(toy.job, toy.reference, own, header.signature_seen, is_toy=True)

    def assess(self, run: Run, target: Target | None = None) -> Outcome:
        """Without the target, rounding excuses nothing: all that is over the limit is a wrong output."""
        outcome = run.failure or self._assess_outputs(run, target)
        return replace(outcome, placement=run.placement, signature_seen=self.signature_seen(run.log))

    def advice(self, outcome: Outcome) -> tuple[str, ...]:
        if self.is_toy or outcome.kind is not Kind.ACCURACY_LOSS:
            return ()
        if not is_quantised(self.job, outcome.placement):
            return (_AGAINST_LOSS_IN_FLOAT,)
        return (_AGAINST_LOSS.format(bits=_MORE_BITS if self.job.options.bits == 8 else ""),)

    def _assess_outputs(self, run: Run, target: Target | None) -> Outcome:
        limit = self.limit or LIMITS[self.job.options.bits if is_quantised(self.job, run.placement) else 32]
        difference = compare(run.outputs, self.reference, meanings(self.job.model))
        outcome = Outcome(
            difference.kind(limit), run.stage, difference.detail, _finite(difference), limit, measure=MEASURE
        )
        if outcome.kind is not Kind.OK and target and difference.outputs:
            outcome = self._held_to_healthy(outcome, difference, target, run.placement)
        # A run on Arm matches the reference perfectly, so right outputs alone prove nothing.
        if outcome.kind is Kind.OK and run.placement and (left := self._left_on_arm(run.placement)):
            return replace(outcome, kind=Kind.FALLBACK, stage=Stage.COMPILE, detail=f"on Arm: {left}")
        return outcome

    def _held_to_healthy(
        self, outcome: Outcome, seen: Difference, target: Target, placement: Placement | None
    ) -> Outcome:
        limit = outcome.limit or 0
        try:
            if (target, placement) not in self._healthy:
                self._healthy[target, placement] = healthy_difference(self.job, target, placement)
        except Exception as error:  # ONNX Runtime's errors share no base class
            return replace(outcome, detail=f"{outcome.detail}; the healthy error is unknown: {gist(error)}")
        healthy = self._healthy[target, placement]
        outcome = replace(outcome, healthy_error=_finite(healthy))
        if faulty := seen.beyond_noise(healthy, limit):
            return replace(outcome, kind=faulty.kind(limit), detail=faulty.detail)
        # In float, what the model does to its own rounding is no loss until it would be one at 16 bits.
        is_slight = not (self.limit or is_quantised(self.job, placement)) and seen.error <= LIMITS[16]
        detail = f"{seen.detail}; rounding alone is predicted to give {healthy.error:.2g}"
        return replace(outcome, kind=Kind.OK if is_slight else Kind.ACCURACY_LOSS, detail=detail)

    def _left_on_arm(self, placement: Placement) -> str:
        if self.suspects is None:
            return ""
        return ", ".join(sorted(self.suspects - placement.offloaded)) or (
            "" if placement.subgraphs else "all"
        )


def _finite(difference: Difference) -> float | None:
    return difference.error if math.isfinite(difference.error) else None
