"""The errors that end in a message, not a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path


class UserError(ValueError):
    """Bad input or set-up. A caller that knows a better way out can put its own after the cause."""

    def __init__(self, cause: str, way_out: str = "") -> None:
        super().__init__(f"{cause} {way_out}" if way_out else cause)
        self.cause, self.way_out = cause, way_out


class BrokenInstall(UserError):
    """The tools cannot be trusted, so nothing that they did says anything about a model."""

    def __init__(self, cause: str, way_out: str = "", *, said: str = "", logs: Path | None = None) -> None:
        """`said` are another program's last words, and `logs` is a folder that the message points to."""
        super().__init__(cause, way_out)
        self.said, self.logs = said, logs


class Unavailable(Exception):
    """A backend cannot take a job for a reason that is not the job's, such as an option it lacks."""


class BoardLost(Unavailable):
    """The board is wedged or out of reach, so the run is cut short."""


FORESEEN = (UserError, OSError, MemoryError)
"""Bad input, or a machine that has run out of something. Each ends in one line and exit status 2."""


def cause_of(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        path = error.filename2 or error.filename
        return f"{path}: {error.strerror}" if path else error.strerror
    return "There is not enough free memory." if isinstance(error, MemoryError) else str(error)


def gist(error: Exception) -> str:
    """The start of a library's message, on one line."""
    return " ".join(str(error).split())[:400]


def nearest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known names closest to a mistyped one."""
    return f"Nearest: {', '.join(get_close_matches(name, list(known), n=3, cutoff=0)) or 'none'}."
