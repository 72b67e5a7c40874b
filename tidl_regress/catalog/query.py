"""Picks cases by their labels, their words and their status."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, get_args

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.header import Header, Symptom
from tidl_regress.catalog.load import Catalog
from tidl_regress.errors import UserError
from tidl_regress.outcome import Flow
from tidl_regress.targets import Target
from tidl_regress.targets.names import entries

if TYPE_CHECKING:
    from tidl_regress.catalog.status import Status

Statuses = Mapping[tuple[Target, Flow], "Status"]

_LIKE_A_NAME = re.compile(r"\w+_\w+|[a-z]+-\d+", re.I)


@dataclass
class Matches:
    listed: dict[Case, Statuses] = field(default_factory=dict)
    possible: int = 0
    others: int = 0
    """Those that work on the targets, or of which nothing is known there."""
    broken: list[UserError] = field(default_factory=list)


@dataclass(frozen=True)
class Query:
    """A case must have every word, and one of the values of each label that is given."""

    words: Sequence[str] = ()
    kinds: Sequence[str] = ()
    symptoms: Sequence[str] = ()
    operators: Sequence[str] = ()
    flows: Sequence[str] = ()

    @classmethod
    def typed(cls, words: Sequence[str], *labels: Sequence[str]) -> "Query":
        kinds, symptoms, operators, flows = map(entries, labels)
        return cls(
            words,
            _among("kind", kinds, get_args(Header.model_fields["kind"].annotation)),
            _among("symptom", symptoms, list(Symptom)),
            operators,
            _among("flow", flows, list(Flow)),
        )

    def named_case(self, catalog: Catalog) -> Case | None:
        """The case that a lone word names. A tracker id that several cases share names none."""
        if len(self.words) != 1:
            return None
        name = self.words[0].strip().lower()
        owners = [case for case in catalog.cases.values() if name in map(str.lower, case.header.aliases)]
        if name in catalog.cases or name in catalog.broken or len(owners) == 1:
            return catalog.find(name)
        if _LIKE_A_NAME.fullmatch(name) and not any(map(Query([name]).matches, catalog.cases.values())):
            return catalog.find(self.words[0])  # raises, and offers the nearest ids
        return None

    def search(
        self, catalog: Catalog, targets: Sequence[Target], *, possible: bool, of_every_release: bool
    ) -> Matches:
        """With targets, the cases that affect one. Unless `of_every_release`, one release stands for all."""
        found = Matches()
        for case in filter(self.matches, catalog.cases.values()):
            try:
                statuses = self.statuses(case, targets)
            except UserError as error:
                found.broken.append(error)
                continue
            maybe = {at: each for at, each in statuses.items() if each.state == "possible"}
            issues = {at: each for at, each in statuses.items() if each.state.is_issue}
            if shown := issues | maybe if possible else issues:
                best = min(reversed(shown), key=lambda at: shown[at].rank)[0].release
                found.listed[case] = {
                    at: shown[at] for at in shown if of_every_release or at[0].release == best
                }
            elif not targets:
                found.listed[case] = {}
            else:
                found.possible += bool(maybe)
                found.others += not maybe
        return found

    def statuses(self, case: Case, targets: Sequence[Target]) -> Statuses:
        if not targets:
            return {}
        from tidl_regress.catalog.status import status  # it builds toys, and onnx is slow to import

        flows = [flow for flow in case.header.flows if _shares(self.flows, [flow])] or case.header.flows
        return {(target, flow): status(case, target, flow) for flow in flows for target in targets}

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


def _among(label: str, typed: Sequence[str], known: Sequence[str]) -> list[str]:
    names = [name.lower().replace("_", "-") for name in typed]
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"Unknown {label} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return names


def _shares(wanted: Sequence[str], own: Iterable[str]) -> bool:
    return not wanted or not set(map(str.casefold, wanted)).isdisjoint(map(str.casefold, own))


def _searched_text(case: Case) -> str:
    header = case.header
    fragments = [fragment for signature in header.signatures for fragment in signature.fragments]
    parts = [case.id, case.title, *header.aliases, *header.keywords, *header.operators, *fragments]
    return " ".join([*parts, *case.sections.values()]).casefold()
