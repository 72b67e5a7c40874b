"""A case's variants, with all that they leave to the case filled in."""

from dataclasses import dataclass, field, replace
from typing import Any

from tidl_regress.catalog.header import ALL_SOCS, EVERY_SOC, Header, StatedVariant, Symptom
from tidl_regress.options import Options
from tidl_regress.outcome import Flow, Kind, Outcome, Stage


@dataclass(frozen=True)
class Failure:
    symptom: Symptom
    stage: Stage | None
    """None where the source does not say."""
    has_signature: bool
    is_reported: bool = field(default=True, compare=False)

    def matches(self, seen: Outcome) -> bool:
        """The same kind and stage, with the case's signature in the log."""
        # One who reports a loss of accuracy cannot tell whether healthy rounding explains it.
        is_such_a_loss = self.symptom is Symptom.ACCURACY_LOSS and seen.kind.is_over_the_limit
        if self.symptom.value != seen.kind and not (self.is_reported and is_such_a_loss):
            return False
        # The artifacts prove a fallback, and its wording in the log changes from release to release.
        if seen.kind is Kind.FALLBACK:
            return True
        return self.stage in {None, seen.stage} and (seen.signature_seen or not self.has_signature)

    def __str__(self) -> str:
        return f"{self.symptom} at {self.stage}" if self.stage else str(self.symptom)


@dataclass(frozen=True, eq=False)
class Variant:
    name: str
    params: dict[str, Any]
    twin: dict[str, Any]
    socs: tuple[str, ...]
    flows: tuple[Flow, ...]
    options: Options
    failure: Failure

    @classmethod
    def of(cls, stated: StatedVariant, header: Header) -> "Variant":
        options = {**header.options, **stated.options, "tensor_bits": stated.bits or header.bits}
        return cls(
            stated.name,
            stated.params,
            stated.twin,
            EVERY_SOC if ALL_SOCS in stated.socs else tuple(stated.socs) or EVERY_SOC,
            tuple(stated.flows or header.flows),
            Options(options, optimiser=header.optimiser),
            Failure(stated.symptom or header.symptom, stated.stage or header.stage, bool(header.signatures)),
        )

    def options_in(self, flow: Flow) -> Options:
        return replace(self.options, flow=flow)
