"""Says which known cases a toy and its failure match."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tidl_regress.catalog import Case, Catalog
from tidl_regress.errors import UserError
from tidl_regress.graphs import Node
from tidl_regress.graphs.view import view
from tidl_regress.options import Config
from tidl_regress.reduce.failure import FailedCheck
from tidl_regress.reduce.sketch import Candidate

NO_MATCH = "It matches no known case."


@dataclass(frozen=True)
class Match:
    case: Case
    shared: tuple[str, ...]
    """Which of pattern, symptom and log message."""

    @property
    def is_close(self) -> bool:
        return "log message" in self.shared or {"pattern", "symptom"} <= set(self.shared)

    def __str__(self) -> str:
        name = " = ".join([self.case.id, *self.case.header.aliases])
        verb = "matches" if self.is_close else "resembles"
        return f"It {verb} the known case {name} ({', '.join(self.shared)}): {self.case.title}"


def known_cases(
    catalog: Catalog,
    toy: Candidate,
    failure: FailedCheck,
    configs: Sequence[Config],
    *,
    runtime_only: bool = False,
) -> list[Match]:
    """The closest first. A trigger counts if it fires under any of the configurations."""
    nodes = list(view(toy.model).graph.all_nodes())
    matches = []
    for case in catalog.cases.values():
        if not runtime_only or case.header.component == "onnxruntime":
            with suppress(UserError):  # a broken trigger is for `check` to report
                matches += [Match(case, tuple(_shared(case, nodes, failure, configs)))]
    return sorted((match for match in matches if match.shared), key=lambda match: -len(match.shared))


def _shared(case: Case, nodes: list[Node], failure: FailedCheck, configs: Sequence[Config]) -> Iterator[str]:
    """Nothing if they differ in anything that both have. A symptom alone is no match."""
    header, outcome = case.header, failure.outcome
    symptoms = {header.symptom, *(variant.symptom for variant in header.variants)}
    stages = {header.stage, *(variant.stage or header.stage for variant in header.variants)}
    if outcome and (outcome.kind.value not in symptoms or stages.isdisjoint({None, outcome.stage})):
        return
    is_logged = header.signature_seen(failure.log)
    if header.trigger:
        # A broad trigger fires on many healthy models, so it needs more to go with it.
        is_enough = is_logged or header.trigger == "exact" or (outcome and not header.signatures)
        has_operator = not header.operators or any(node.op_type in header.operators for node in nodes)
        if not (is_enough and has_operator and any(case.suspects(nodes, config) for config in configs)):
            return
        yield "pattern" if header.trigger == "exact" else "broad pattern"
    if outcome and (header.trigger or is_logged):
        yield "symptom"
    if is_logged:
        yield "log message"
