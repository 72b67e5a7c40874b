"""Decides which cases a log's clues point to, how surely, and in what order.

site/assets/signatures.js does the same in the browser, and a test compares the two.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal, get_args

from tidl_regress.logs.facts import step_at
from tidl_regress.logs.pasted import Log
from tidl_regress.triage.context import Context
from tidl_regress.triage.finding import Sighting, sightings
from tidl_regress.triage.index import By, Index, IndexedCase, Role

NEAR = 3000
"""Characters within which two lines are taken to be of one failure."""

Level = Literal["likely", "possible"]


@dataclass(frozen=True)
class Match:
    case: str
    line: str
    """The lines that matched, with ` ... ` for any between them."""
    by: By
    title: str
    kind: str
    flows: tuple[str, ...]
    aliases: tuple[str, ...]
    way_out: str
    """Markdown."""
    level: Level
    role: Role
    check: str
    """What tells it from its alternatives."""
    reasons: tuple[str, ...]
    """What else in the log speaks for it or against it."""
    alternatives: tuple[str, ...]
    """The other cases that are listed for the same line."""


@dataclass(frozen=True)
class RuledOut:
    case: str
    why: str


@dataclass(frozen=True)
class _Lead(Sighting):
    entry: IndexedCase
    support: list[str]
    doubts: list[str]
    role: Role
    shares_place: bool
    level: Level = "possible"

    @property
    def is_telling(self) -> bool:
        return self.clue.generic is None

    @property
    def weight(self) -> int:
        """Each further line that matches counts as much as a fact of the context."""
        return len(self.support) + len(self.spans) - 2 * len(self.doubts)


def find_matches(log: Log, index: Index, context: Context) -> tuple[list[Match], list[RuledOut]]:
    """Each case once: causes, then what followed, then warnings, then fallbacks."""
    entries, step = {entry.id: entry for entry in index.entries}, cache(lambda place: step_at(log, place))
    leads = []
    for seen in sightings(log, index.clues):
        clue, entry = seen.clue, entries[seen.clue.case]
        if clue.by == "refusal" or not clue.needs_context or context.points_to(entry):
            doubts = [*context.doubts(entry, clue, step(seen.start))]
            support, shares_place = context.support(entry), bool(context.shared_place(entry))
            leads.append(_Lead(clue, seen.spans, entry, support, doubts, clue.role, shares_place))
    kept, dropped = _sifted(leads)
    groups = _ranked(_graded(kept))
    matches = [_match(log, lead, group) for group in groups for lead in group]
    listed = {match.case for match in matches}
    ruled_out = {lead.entry.id: lead.doubts[0] for lead in dropped if lead.entry.id not in listed}
    return matches, [RuledOut(*each) for each in ruled_out.items()]


def _sifted(leads: Sequence[_Lead]) -> tuple[list[_Lead], list[_Lead]]:
    """The best lead of each case, and those ruled out. A generic line near a better one followed from it."""
    kept: dict[str, _Lead] = {}
    dropped = []
    for lead in sorted(leads, key=lambda lead: (_rank(lead), -len(lead.spans))):
        better = (each for each in kept.values() if _rank(each) < _rank(lead) and _explains(each, lead))
        if lead.entry.id in kept or (not lead.is_telling and any(better)):
            continue
        if lead.doubts and not lead.is_telling:
            dropped.append(lead)
        else:
            kept[lead.entry.id] = lead
    order = {id(lead): place for place, lead in enumerate(leads)}
    return sorted(kept.values(), key=lambda lead: order[id(lead)]), dropped


def _rank(lead: _Lead) -> int:
    return -1 if lead.clue.generic is None else lead.clue.generic


def _explains(cause: _Lead, lead: _Lead) -> bool:
    is_cause = cause.role == lead.role == "cause" and cause.clue.by != "tracker id"
    return is_cause and cause.distance_to(lead) <= NEAR


def _graded(leads: Sequence[_Lead]) -> list[_Lead]:
    """Likely is a telling line that one case has to itself, or the tracker id that a thread names last."""
    named = [lead for lead in leads if lead.clue.by == "tracker id"]
    causes = [lead for lead in leads if lead.is_telling and lead not in named and not lead.doubts]
    graded = []
    for lead in leads:
        if lead in named:
            is_likely = not lead.doubts and all(
                other.start < lead.start for other in named if other is not lead
            )
        else:
            rivals = (other for other in causes if other is not lead and other.distance_to(lead) < 0)
            is_likely = lead in causes and not any(rivals)
        follows = lead in causes and any(
            other.start < lead.start and other.distance_to(lead) >= 0 and _explains(other, lead)
            for other in causes
        )
        level: Level = "likely" if is_likely else "possible"
        graded.append(replace(lead, level=level, role="consequence" if follows else lead.role))
    return graded


def _ranked(leads: Sequence[_Lead]) -> list[list[_Lead]]:
    """Groups of alternatives, which share their text or their generic line."""
    groups: list[list[_Lead]] = []
    for lead in sorted(
        leads, key=lambda lead: (not lead.shares_place, -lead.weight, lead.clue.needs_context)
    ):
        if group := next((group for group in groups if _are_alternatives(group[0], lead)), None):
            group.append(lead)
        else:
            groups.append([lead])

    def place(group: list[_Lead]) -> tuple[int, bool, bool, int]:
        first = group[0]
        is_named = first.clue.by == "tracker id"
        return (
            get_args(Role).index(first.role),
            first.level != "likely",
            is_named != (first.level == "likely"),
            first.start,
        )

    return sorted(groups, key=place)


def _are_alternatives(one: _Lead, other: _Lead) -> bool:
    is_same_line = bool(one.clue.generic) and one.clue.generic == other.clue.generic
    return one.level == other.level == "possible" and (is_same_line or one.distance_to(other) < 0)


def _match(log: Log, lead: _Lead, group: Sequence[_Lead]) -> Match:
    entry = lead.entry
    return Match(
        entry.id,
        log.quote(lead.spans),
        lead.clue.by,
        entry.title,
        entry.kind,
        tuple(entry.flows),
        tuple(entry.aliases),
        entry.way_out,
        lead.level,
        lead.role,
        lead.clue.check,
        (*lead.support, *lead.doubts),
        tuple(other.entry.id for other in group if other is not lead),
    )
