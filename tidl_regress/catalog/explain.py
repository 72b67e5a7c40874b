"""Which cases explain a model's failure."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.load import Catalog
from tidl_regress.catalog.variant import Failure
from tidl_regress.errors import UserError
from tidl_regress.graphs import Node
from tidl_regress.graphs.nodes import label
from tidl_regress.logs.signature import flatten
from tidl_regress.options import Config
from tidl_regress.outcome import Kind, Origin, Outcome

NO_MATCH = "It matches no known case."


@dataclass(frozen=True)
class Explanation:
    case: Case
    shared: tuple[str, ...]
    """Which of pattern, symptom and log message."""
    is_close: bool
    """The failure is this case's, and does not only resemble it."""

    def __str__(self) -> str:
        name = " = ".join([self.case.id, *self.case.header.aliases])
        verb = "matches" if self.is_close else "resembles"
        return f"It {verb} the known case {name} ({', '.join(self.shared)}): {self.case.title}"


@dataclass(frozen=True)
class FailedModel:
    nodes: Sequence[Node]
    configs: Sequence[Config]
    """Several, where it is not known what was compiled for."""
    log: str
    outcome: Outcome | None = None
    """None where only a user's own command says that it fails."""
    origin: Origin = Origin.TIDL

    def explanations(self, catalog: Catalog) -> list[Explanation]:
        """The closest first."""
        found: list[Explanation] = []
        for case in catalog.cases.values():
            with suppress(UserError):  # a broken trigger is for `check` to report
                found += self._explained_by(case)
        return sorted(found, key=lambda each: (not each.is_close, -len(each.shared)))

    @cached_property
    def _flat_log(self) -> str:
        return flatten(self.log)

    def _explained_by(self, case: Case) -> Iterator[Explanation]:
        """Nothing if they differ in anything that both have. A symptom alone explains nothing."""
        header, outcome = case.header, self.outcome
        failures = [
            variant.failure
            for variant in case.variants
            if not outcome or any(config.options.flow in variant.flows for config in self.configs)
        ]
        if outcome and failures and case.shows_on(self.origin):
            failures += self._other_failures(case)
        if outcome and not any(each.matches(replace(outcome, signature_seen=True)) for each in failures):
            return
        logged = [signature for signature in header.signatures if signature.seen_in(self._flat_log)]
        is_logged, is_exact = bool(logged), header.trigger == "exact"
        # A prediction does not write TI's log, so it cannot be asked for the signature.
        seen = outcome and replace(outcome, signature_seen=is_logged or self.origin.is_prediction)
        is_the_failure = seen is not None and any(each.matches(seen) for each in failures)
        # A broad trigger fires on many healthy models, so it needs more to go with it.
        is_enough = is_logged or is_exact or (is_the_failure and header.trigger)
        # Other faults print a generic line too.
        is_telling = any(not signature.generic for signature in logged)
        is_close = is_telling or (is_exact and (is_the_failure or is_logged))
        if case.shows_on(self.origin) and is_enough and (not header.trigger or self._triggers(case)):
            pattern = header.trigger and ("pattern" if is_exact else "broad pattern")
            shared = filter(None, (pattern, "symptom" * bool(outcome), "log message" * is_logged))
            yield Explanation(case, tuple(shared), is_close)

    def _other_failures(self, case: Case) -> list[Failure]:
        """Where its suspects here fail otherwise than its toy. The signatures are then not theirs."""
        if not (case.header.trigger and hasattr(case.code, "symptom")):
            return []
        symptoms = (case.symptom_at(case.suspects(self.nodes, config), config) for config in self.configs)
        return [Failure(symptom, None, has_signature=False) for symptom in symptoms if symptom]

    def _triggers(self, case: Case) -> bool:
        nodes, outcome = self.nodes, self.outcome
        if outcome and outcome.kind is Kind.FALLBACK and outcome.placement:
            nodes = [node for node in nodes if label(node) not in outcome.placement.offloaded]
        return any(case.suspects(nodes, config) for config in self.configs)
