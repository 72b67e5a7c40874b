"""Where in a log each clue is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from tidl_regress.logs.facts import refusal_matches
from tidl_regress.logs.pasted import Log
from tidl_regress.logs.signature import Span, find_fragments
from tidl_regress.triage.index import Clue


@dataclass(frozen=True)
class Sighting:
    clue: Clue
    spans: list[Span]
    """In the flat log."""

    @property
    def start(self) -> int:
        return self.spans[0][0]

    def distance_to(self, other: "Sighting") -> int:
        """Negative if they share text."""
        return min(max(a - d, c - b) for a, b in self.spans for c, d in other.spans)


def sightings(log: Log, clues: Sequence[Clue]) -> Iterator[Sighting]:
    finder = _Finder(log)
    for clue in clues:
        if spans := finder.find(clue):
            yield Sighting(clue, spans)


class _Finder:
    """Many clues share their text, and a log can be huge, so each search is made once."""

    def __init__(self, log: Log) -> None:
        self.log = log
        self._fragments, self._ids = cache(self.fragments), cache(self.ids)

    def find(self, clue: Clue) -> list[Span]:
        if clue.by == "tracker id":
            alias = _lower(clue.fragments[0])
            return list(self._ids(alias.rstrip(b"0123456789") or alias).get(alias, ()))
        if clue.by == "refusal":
            return self.refusal(clue)
        if clue.within is not None:
            return self.last_line(clue, clue.within)
        return list(self._fragments(clue.gap, *clue.fragments))

    def fragments(self, gap: int, *fragments: str) -> list[Span]:
        if not all(map(self.log.may_hold, fragments)):
            return []
        return [self.log.in_flat(span) for span in find_fragments(fragments, self.log.tight, gap)]

    def last_line(self, clue: Clue, within: int) -> list[Span]:
        tight, [text] = self.log.tight, clue.fragments
        start = tight.rfind(text, max(0, len(tight) - within - len(text)))
        went_on = start < 0 or any(other in tight[start:] for other in clue.unless)
        return [] if went_on else [self.log.in_flat((start, start + len(text)))]

    def refusal(self, clue: Clue) -> list[Span]:
        if not self._fragments(0, *clue.fragments):
            return []
        wording = re.compile(clue.wording)
        worded = {operator: span for (operator, why), span in self.refusals.items() if wording.search(why)}
        if named := {operator: span for operator, span in worded.items() if operator}:
            return sorted(span for op, span in named.items() if op in clue.refused or not clue.refused)[:1]
        match = None if clue.needs_context else wording.search(self.log.tight)
        return [self.log.in_flat(match.span())] if match else []

    @cached_property
    def refusals(self) -> dict[tuple[str | None, str], Span]:
        """The first of each operator and reason."""
        found: dict[tuple[str | None, str], Span] = {}
        for match in refusal_matches(self.log.flat):
            key = match.groupdict().get("operator"), match["reason"].replace(" ", "")
            found.setdefault(key, match.span("reason"))
        return found

    def ids(self, stem: bytes) -> dict[bytes, list[Span]]:
        """The last place of each tracker id that differs from the stem only in its number."""
        # Chinese puts no space around a tracker id, so only ASCII letters and digits continue one.
        return {
            match[0]: [match.span()]
            for match in re.finditer(re.escape(stem) + rb"[0-9]*(?![a-z0-9])", self.lower)
            if not self.lower[match.start() - 1 : match.start()].isalnum()
        }

    @cached_property
    def lower(self) -> bytes:
        return _lower(self.log.flat)


def _lower(text: str) -> bytes:
    """One byte for each character, so that places stay the same. str.lower() can change the length."""
    return text.encode("ascii", "replace").lower()
