"""What the two checks return."""

from dataclasses import dataclass, field

from tidl_regress.errors import UserError
from tidl_regress.outcome import Outcome


class Passes(UserError):
    """The model to reduce has no failure to keep."""


@dataclass(frozen=True)
class FailedCheck:
    """Two are equal if they are the same failure."""

    what: str
    """An exit status, or a kind and a stage."""
    words: tuple[str, ...] = ()
    """Its telling lines, with names and numbers set aside."""
    log: str = field(default="", compare=False)
    outcome: Outcome | None = field(default=None, compare=False)

    @property
    def last_line(self) -> str:
        return self.log.strip().rpartition("\n")[2] or "it printed nothing"

    def __str__(self) -> str:
        return str(self.outcome or self.what)
