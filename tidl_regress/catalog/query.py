"""Picks cases by their labels, their words and their evidence, without building a toy."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.evidence import Evidence, Known, State
from tidl_regress.outcome import Basis, Flow
from tidl_regress.targets import Target

UNCHECKED = "stored; not checked against today's toy"
"""Telling whether an observation is stale takes building the toy."""


@dataclass(frozen=True)
class Status:
    target: Target
    flow: Flow
    known: Known

    def __str__(self) -> str:
        return f"{self.known} [{UNCHECKED}]" if self.known.basis is Basis.OBSERVED else str(self.known)


@dataclass(frozen=True)
class Query:
    """A case must have every word, and one of the values of each label that is given."""

    words: Sequence[str] = ()
    kinds: Sequence[str] = ()
    symptoms: Sequence[str] = ()
    operators: Sequence[str] = ()
    flows: Sequence[str] = ()

    def matches(self, case: Case) -> bool:
        header = case.header
        symptoms = [header.symptom, *(variant.failure.symptom for variant in case.variants)]
        text = _searched_text(case)
        return (
            _shares(self.kinds, [header.kind])
            and _shares(self.symptoms, symptoms)
            and _shares(self.operators, header.operators)
            and _shares(self.flows, header.flows)
            and all(word in text for word in " ".join(self.words).casefold().split())
        )

    def statuses(self, case: Case, targets: Sequence[Target]) -> Iterator[Status]:
        """What is reported for each target and flow, and beside it what was observed.

        An observation may be stale, so here it does not replace the reports.
        """
        reports = Evidence(case)
        runs = Evidence(case, [seen for seen in case.observations if not seen.twin])
        flows = [flow for flow in case.header.flows if _shares(self.flows, [flow])] or case.header.flows
        for flow in flows:
            yield from _along(reports, targets, flow)
            if runs.observations:
                yield from (
                    each for each in _along(runs, targets, flow) if each.known.basis is Basis.OBSERVED
                )


def _along(evidence: Evidence, targets: Sequence[Target], flow: Flow) -> Iterator[Status]:
    # Evidence carries forward, so where nothing is known of a release, nothing is of its ancestors.
    blank: dict[str, set[str]] = defaultdict(set)
    statuses = []
    for target in reversed(targets):
        known = Known()
        if target.release.id not in blank[target.soc.name]:
            known = evidence.known(target, flow)
            if known.state is State.UNKNOWN:
                blank[target.soc.name].update(release.id for release in target.release.lineage)
        statuses.append(Status(target, flow, known))
    return reversed(statuses)


def _shares(wanted: Sequence[str], own: Iterable[str]) -> bool:
    return not wanted or not set(map(str.casefold, wanted)).isdisjoint(map(str.casefold, own))


def _searched_text(case: Case) -> str:
    header = case.header
    fragments = [fragment for signature in header.signatures for fragment in signature.fragments]
    parts = [case.id, case.title, *header.aliases, *header.keywords, *header.operators, *fragments]
    return " ".join([*parts, *case.sections.values()]).casefold()
