"""Whether a case affects a reader who has named a release, a SoC, both or neither."""

from collections.abc import Iterable
from typing import NamedTuple

from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Status
from tidl_regress.site.entries import Entry, Look
from tidl_regress.site.statuses import code_lines, sign

ANY = "any"
GROUPS = {
    "affected": "Affected",
    "possible": "May be affected",
    "unknown": "Unknown",
    "clear": "Not affected",
}
_GROUP_OF = {
    State.FAILS: "affected",
    State.LIMIT: "affected",
    State.POSSIBLE: "possible",
    State.UNKNOWN: "unknown",
}


class Answer(NamedTuple):
    group: str
    state: str
    grade: str
    label: str
    note: str
    """Where it holds or, if that is not known, where else it does."""
    reason: str


def answer(entry: Entry, soc: str = ANY, release: str = ANY) -> Answer:
    """The worst status on the targets that are meant. It is clear only if all of them are."""
    if ANY not in (soc, release):
        worst = entry.by_soc[soc][release]
        return _answer(worst, _elsewhere(entry, worst, soc, release), str(worst))
    meant = [
        (chip, name, found)
        for chip, statuses in entry.by_soc.items()
        if soc in (ANY, chip)
        for name in (statuses if release == ANY else [release])
        if (found := statuses.get(name))
    ]
    worst = min((found for *_, found in meant), key=lambda found: found.rank)
    if worst.state not in _GROUP_OF:  # then the least sure speaks for all
        worst = max(
            (found for *_, found in meant), key=lambda found: (found.state is State.UNKNOWN, found.rank[1])
        )
    if not worst.state.is_issue:
        return _answer(worst, _elsewhere(entry, worst, soc, release), "")
    places: dict[Look, tuple[set[str], set[str]]] = {}
    for chip, name, found in sorted(meant, key=lambda each: each[2].rank):
        if found.state.is_issue:
            chips, names = places.setdefault((found.state, found.grade), (set(), set()))
            chips.add(chip)
            names.add(name)
    notes: list[str] = []
    for look, (chips, names) in places.items():
        # A code line is too wide for what was seen on one release.
        when = min(names) if len(names) == 1 else code_lines(names)
        where = ", ".join(filter(None, [_named(chips) * (soc == ANY), when * (release == ANY)]))
        notes.append(f"{Status(*look).label}, on {where}" if notes else f"on {where}")
    return _answer(worst, "; ".join(notes), "")


def _answer(found: Status, note: str, reason: str) -> Answer:
    group = _GROUP_OF.get(found.state, "clear")
    return Answer(group, found.state, found.grade, f"{sign(found)} {found.label}", note, reason)


def _elsewhere(entry: Entry, found: Status, soc: str, release: str) -> str:
    if found.state not in (State.POSSIBLE, State.UNKNOWN):
        return ""
    if not entry.affected:
        return "no report ties it to a known release and SoC"
    socs = entry.failing_socs_by_release.get(release) or entry.failing_socs
    where = "another release" if soc == ANY or soc in socs else _named(socs)
    return f"unknown here, {'a limit' if entry.case.header.kind == 'limit' else 'fails'} on {where}"


def _named(socs: Iterable[str]) -> str:
    return ", ".join(sorted(socs)).upper()
