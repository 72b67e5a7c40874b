"""Log signatures: literal fragments that follow each other closely.

Lines play no part, because pasted logs often lose their line breaks.
"""

import re
from collections.abc import Sequence

MAX_GAP = 400
"""Characters between one fragment and the next, unless a signature says otherwise."""

Span = tuple[int, int]

# tput ends a colour by choosing the character set again, or with a shift-in.
_ESCAPE, _SHIFT_IN = re.compile(r"\x1b(?:\[[0-9;?]*[A-Za-z]|[()][0-9A-B])"), "\x0f"
COLOUR = re.compile(f"{_ESCAPE.pattern}|{_SHIFT_IN}")


def without_colour(text: str) -> str:
    """In two steps, as a pattern with one first character is found several times as fast."""
    return _ESCAPE.sub("", text).replace(_SHIFT_IN, "")


def flatten(text: str) -> str:
    """The form that signatures are matched against: no colour, and each run of white space as one space."""
    return " ".join(without_colour(text).split())


def find_fragments(fragments: Sequence[str], flat_log: str, gap: int = MAX_GAP) -> list[Span]:
    """Where each fragment of the first match lies in a flattened log; empty if there is no match."""
    flat = [flatten(fragment) for fragment in fragments]
    # A regular expression would try each dead end again for every way of reaching it.
    dead_ends: set[tuple[int, int]] = set()

    def search(number: int, earliest: int, latest: int) -> list[Span]:
        fragment = flat[number]
        while (start := flat_log.find(fragment, earliest, latest + len(fragment))) >= 0:
            end, earliest = start + len(fragment), start + 1
            if number + 1 == len(flat):
                return [(start, end)]
            if (number, start) not in dead_ends and (rest := search(number + 1, end, end + gap)):
                return [(start, end), *rest]
            dead_ends.add((number, start))
        return []

    return search(0, 0, len(flat_log))
