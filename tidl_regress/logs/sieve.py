"""Rules a text out of a log without searching for it. Hundreds are looked for, and few are there."""

import string

_RUN = 4
_OTHERS = bytes(set(range(256)) - set(string.ascii_letters.encode()))


class Sieve:
    """The runs of four letters that a log falls into. All else is left out, so they are few."""

    def __init__(self, log: str) -> None:
        self._runs = frozenset(_runs(_letters(log)))

    def passes(self, text: str) -> bool:
        """False only for a text that is not in the log, however either is spaced."""
        letters = _letters(text)
        return any(self._runs.issuperset(_runs(letters[start:])) for start in range(_RUN))


def _letters(text: str) -> bytes:
    return text.encode("ascii", "ignore").translate(None, _OTHERS).lower()


def _runs(letters: bytes) -> memoryview:
    return memoryview(letters)[: len(letters) // _RUN * _RUN].cast("I")
