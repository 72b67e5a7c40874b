"""What happens to a log on its way into a forum, a mail or a ticket. Tests use these too."""

import html
import re
import textwrap
from collections.abc import Callable


def _each_line(text: str, cut: Callable[[str], list[str]]) -> str:
    return "\n".join(piece for line in text.splitlines() for piece in cut(line))


PASTED: dict[str, Callable[[str], str]] = {
    "as saved": str,
    "with CRLF": lambda text: text.replace("\n", "\r\n"),
    "without line breaks": lambda text: text.replace("\n", " "),
    "in colour": lambda text: re.sub(r"[A-Z]{4,}", "\x1b[1;31m\\g<0>\x1b[0m", text),
    "in tput's colours": lambda text: re.sub(r"[A-Z]{4,}", "\x1b[1m\\g<0>\x1b(B\x1b[m", text),
    "with colour codes spelt out": lambda text: re.sub(r"[A-Z]{4,}", "^[[1;31m\\g<0>^[[0m", text),
    "with timestamps": lambda text: re.sub(r"(?m)^", "2025-03-01T10:20:30.1234567Z ", text),
    "with progress bars": lambda text: text.replace("\n", "\n" + f"[{'=' * 40:77}] 50 %\r" * 10),
    "as HTML": lambda text: html.escape(text).replace("\n", "<br>"),
    "with typographic marks": lambda text: text.replace("'", "\u2019").replace("...", "\u2026"),
    "wrapped and quoted": lambda text: textwrap.indent(_each_line(text, textwrap.wrap), "> > "),
}
FOLDED: Callable[[str], str] = lambda text: _each_line(text, re.compile(".{1,80}").findall)  # noqa: E731
"""As a terminal wraps, in the middle of words. Cases are found in it, but not every fact is."""
