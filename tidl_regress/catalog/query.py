"""Picks cases by their labels, their words and their status."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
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
    from tidl_regress.catalog.upgrade import Upgrade

Statuses = Mapping[tuple[Target, Flow], "Status"]

_TRACKER_ID = re.compile(r"(?<![a-z0-9])([a-z]+)[ #_-]*([0-9]+)(?![a-z0-9.])")


@dataclass
class Matches:
    listed: dict[Case, Statuses] = field(default_factory=dict)
    possible: int = 0
    others: int = 0
    """Those that work on the targets, or of which nothing is known there."""
    broken: list[UserError] = field(default_factory=list)


@dataclass(frozen=True)
class Query:
    """A case must have one of the values of each label that is given. The words rank those that do."""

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
        """The case that a lone id names. A tracker id that several cases share names none."""
        name = " ".join(self.words).strip().lower()
        if name in catalog.cases or name in catalog.broken:
            return catalog.find(name)
        owners = self._owners(catalog.cases.values())
        if not owners and _TRACKER_ID.fullmatch(name) and (unknown := self.unknown_ids(catalog)):
            raise UserError(unknown[0])
        if not owners and "_" in name and get_close_matches(name, catalog.cases, cutoff=0.9):
            return catalog.find(name)  # raises, and offers the nearest ids
        return owners[0] if len(owners) == 1 else None

    def _owners(self, cases: Iterable[Case]) -> list[Case]:
        """Those whose tracker id the words are."""
        return [case for case in cases if _bare("".join(self.words)) in map(_bare, case.header.aliases)]

    def unknown_ids(self, catalog: Catalog) -> list[str]:
        """A sentence for each word that looks like the cases' tracker ids, and is none of them."""
        known = {_bare(alias) for case in catalog.cases.values() for alias in case.header.aliases}
        forms = {(match[1], len(match[2])) for alias in known if (match := _TRACKER_ID.fullmatch(alias))}
        return [
            f"No case has the tracker id {tracker.upper()}-{number}."
            for tracker, number in _TRACKER_ID.findall(" ".join(self.words).lower())
            if any(tracker == name and abs(len(number) - digits) < 2 for name, digits in forms)
            and tracker + number not in known
        ]

    def cases(self, catalog: Catalog) -> list[Case]:
        """Those with the labels; with words, the ones that fit them, best first."""
        labelled = [case for case in catalog.cases.values() if self.has_labels(case)]
        if not " ".join(self.words).strip():
            return labelled
        if self._owners(catalog.cases.values()):
            return self._owners(labelled)
        from tidl_regress.catalog.search import rank

        return rank(catalog.cases.values(), " ".join(self.words), labelled)

    def search(
        self, catalog: Catalog, targets: Sequence[Target], *, possible: bool, of_every_release: bool
    ) -> Matches:
        """With targets, the cases that affect one. Unless `of_every_release`, one release stands for all."""
        found = Matches()
        for case in self.cases(catalog):
            try:
                statuses = self.statuses(catalog, case, targets)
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

    def compare(self, catalog: Catalog, before: Target, after: Target) -> "Upgrade":
        from tidl_regress.catalog.upgrade import Upgrade  # slow to import, as status is

        named = self.named_case(catalog)
        flow = Flow(self.flows[0]) if len(self.flows) == 1 else None
        return Upgrade.of([named] if named else self.cases(catalog), before, after, flow)

    def statuses(self, catalog: Catalog, case: Case, targets: Sequence[Target]) -> Statuses:
        if not targets:
            return {}
        flows = [flow for flow in case.header.flows if _shares(self.flows, [flow])] or case.header.flows
        places = [(target, flow) for flow in flows for target in targets]
        return dict(zip(places, catalog.statuses(case, [(*place, None) for place in places]), strict=True))

    def has_labels(self, case: Case) -> bool:
        header = case.header
        symptoms = [header.symptom, *(variant.failure.symptom for variant in case.variants)]
        return (
            _shares(self.kinds, [header.kind])
            and _shares(self.symptoms, symptoms)
            and _shares(self.operators, header.operators)
            and _shares(self.flows, header.flows)
        )


def _among(label: str, typed: Sequence[str], known: Sequence[str]) -> list[str]:
    names = [name.lower().replace("_", "-") for name in typed]
    if unknown := [name for name in names if name not in known]:
        raise UserError(f"Unknown {label} {unknown[0]!r}. Choose from: {', '.join(known)}.")
    return names


def _shares(wanted: Sequence[str], own: Iterable[str]) -> bool:
    return not wanted or not set(map(str.casefold, wanted)).isdisjoint(map(str.casefold, own))


def _bare(tracker_id: str) -> str:
    return re.sub(r"[ #_-]", "", tracker_id.lower())
