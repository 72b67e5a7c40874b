"""Ranks cases by how well they fit a few words, with lunr's BM25.

lunr.js ranks alike when it is given the same terms. So all that is particular to this project is in
`terms`, `document` and search_words.toml, and lunr's own pipeline is left empty.
"""

import re
import tomllib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from lunr.builder import Builder
from lunr.stemmer import PorterStemmer
from lunr.token_set import TokenSet

from tidl_regress.catalog.case import Case
from tidl_regress.targets import SOCS

BEST = 10
"""How many are listed of the cases that have only some of the words."""
LEAST_SHARE = 0.3
"""Of the best score."""

WORDS: dict[str, Any] = tomllib.loads(Path(__file__).with_name("search_words.toml").read_text("utf-8"))
ALIKE: dict[str, str] = WORDS["alike"] | {
    name: ", ".join(soc.aliases) for name, soc in SOCS.items() if soc.aliases
}

_IGNORED = frozenset(WORDS["ignored"].split())
COMPOUND = re.compile(r"[a-z0-9]+(?:[-_.:]+[a-z0-9]+)*|[^\x00-\x7f\W]")
_OTHER = "-"
"""Stands for every term that the query lacks."""

_stem = cache(PorterStemmer().stem)


def words(text: str) -> Iterator[str]:
    """In one spelling. A compound such as deny_list gives its parts, and then the whole."""
    text = text.lower()
    for pattern in WORDS["joined"]:
        text = re.sub(pattern, lambda match: "".join(match.groups()), text)
    for pattern, spelling in WORDS["respelt"].items():
        text = re.sub(pattern, spelling, text)
    for compound in COMPOUND.findall(text):
        parts = re.split(r"[-_.:]+", compound)
        yield from parts if len(parts) == 1 else [*parts, "".join(parts)]


def terms(spelt: Sequence[str]) -> list[str]:
    """The stems of the words that matter, and of what they are other words for."""
    stems, phrases = [*map(_stem, spelt)], meanings()
    meant = [
        meaning
        for start, stem in enumerate(stems)
        for phrase, meaning in phrases.get(stem, ())
        if stems[start : start + len(phrase)] == phrase
    ]
    return [stem for word, stem in zip(spelt, stems, strict=True) if word not in _IGNORED] + meant


def document(case: Case) -> list[tuple[str, int]]:
    """Its texts, each with how many times it counts."""
    header = case.header
    labels = [header.symptom, header.stage or "", *(variant.failure.symptom for variant in case.variants)]
    socs = {soc for report in header.reports if report.says == "fails" for soc in report.socs}
    sources = {f"{report.source} {(report.url or '').rpartition('/')[2]}" for report in header.reports}
    return [
        (" ; ".join(header.aliases), 9),
        (" ; ".join([case.title, *header.keywords]), 3),
        (" ; ".join([case.id, *header.operators, *sorted(set(labels))]), 2),
        (" ; ".join(text for signature in header.signatures for text in signature.fragments), 2),
        (" ; ".join([*case.sections.values(), *(report.note or "" for report in header.reports)]), 1),
        (" ; ".join(sorted(sources | socs)), 1),
    ]


def rank(cases: Collection[Case], query: str, among: Collection[Case] | None = None) -> list[Case]:
    """The best first: all that have every word, and a few that have some. `cases` say what is rare."""
    spelt = {case.id: [([*words(text)], times) for text, times in document(case)] for case in cases}
    vocabulary = {word for texts in spelt.values() for text, _ in texts for word in text}
    asked = [*_corrected([*words(query)], vocabulary.union(words(" ".join(ALIKE.values()))))]
    wanted = dict.fromkeys(terms(asked))
    if not wanted or not cases:
        return []
    builder = Builder()
    builder.field("text")
    for name, texts in spelt.items():
        counts = Counter(term for text, times in texts for term in terms(text) * times)
        # BM25 asks only how long a case is, and how often it has the query's terms.
        builder.add({"id": name, "text": [term if term in wanted else _OTHER for term in counts.elements()]})
    index = builder.build()
    asking = index.create_query()
    for term in wanted:
        asking.term(term)
    listed = {case.id: case for case in (cases if among is None else among)}
    hits = sorted(
        (hit for hit in index.query(asking) if hit["ref"] in listed), key=lambda h: (-h["score"], h["ref"])
    )
    own = {_stem(word) for word in asked if word not in _IGNORED}
    return [
        listed[hit["ref"]]
        for place, hit in enumerate(hits)
        if own <= hit["match_data"].metadata.keys()
        or (place < BEST and hit["score"] >= LEAST_SHARE * hits[0]["score"])
    ]


def _corrected(asked: Sequence[str], vocabulary: Collection[str]) -> Iterator[str]:
    """A long word that no case has is read as the nearest that one has."""
    stems = set(map(_stem, vocabulary))
    for word in asked:
        if len(word) < 5 or not word.isalpha() or word in _IGNORED or _stem(word) in stems:
            yield word
            continue
        known = TokenSet.from_list(sorted(each for each in vocabulary if each[0] == word[0]))
        nearby = (
            known.intersect(TokenSet.from_fuzzy_string(word, edits)).to_list()
            for edits in (1, 2)[: 1 + (len(word) > 7)]
        )
        yield min(next(filter(None, nearby), [word]))


@cache
def meanings() -> dict[str, list[tuple[list[str], str]]]:
    """By the first stem of each phrase."""
    found: dict[str, list[tuple[list[str], str]]] = {}
    for key, phrases in ALIKE.items():
        for stems in ([*map(_stem, words(phrase))] for phrase in phrases.split(", ")):
            found.setdefault(stems[0], []).append((stems, _stem(key)))
    return found
