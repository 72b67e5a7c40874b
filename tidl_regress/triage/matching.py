"""Finds the known issues in a log."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from tidl_regress.logs.pasted import Log
from tidl_regress.logs.signature import Span, find_fragments
from tidl_regress.triage.index import IndexedCase


@dataclass(frozen=True)
class Match:
    case: str
    line: str
    """The lines that matched, with ` ... ` for any between them."""
    by: Literal["signature", "tracker id"]
    title: str
    kind: str
    flows: tuple[str, ...]
    aliases: tuple[str, ...]
    way_out: str
    """Markdown."""


def find_matches(log: Log, entries: Sequence[IndexedCase]) -> list[Match]:
    """Each case once, in the log's order."""
    places, found = _first_places([alias for entry in entries for alias in entry.aliases], log), []
    for entry in entries:
        signed = (spans for fragments in entry.signatures if (spans := find_fragments(fragments, log.flat)))
        named = ([places[word]] for word in map(_lower, entry.aliases) if word in places)
        by_signature = next(signed, [])
        if spans := by_signature or next(named, []):
            match = Match(
                entry.id,
                log.quote(spans),
                "signature" if by_signature else "tracker id",
                entry.title,
                entry.kind,
                tuple(entry.flows),
                tuple(entry.aliases),
                entry.way_out,
            )
            found.append((spans[0], match))
    return [match for _, match in sorted(found, key=lambda each: each[0])]


def _lower(text: str) -> bytes:
    """One byte for each character, so that places stay the same. str.lower() can change the length."""
    return text.encode("ascii", "replace").lower()


def _first_places(aliases: Iterable[str], log: Log) -> dict[bytes, Span]:
    """Of each tracker id, in lower case. One pass finds all that differ only in their number."""
    lower, places = _lower(log.flat), dict[bytes, Span]()
    for stem in {word.rstrip(b"0123456789") or word for word in map(_lower, aliases)}:
        # Chinese puts no space around a tracker id, so only ASCII letters and digits continue one.
        for match in re.finditer(re.escape(stem) + rb"[0-9]*(?![a-z0-9])", lower):
            if not lower[match.start() - 1 : match.start()].isalnum():
                places.setdefault(match[0], match.span())
    return places
