"""A log as people save and paste it, made ready to be searched."""

import codecs
import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from tidl_regress.errors import UserError
from tidl_regress.logs.sieve import Sieve
from tidl_regress.logs.signature import Span, flatten, without_colour

MAX_LOG_BYTES = 256 << 20

SAMPLE, ONE_IN = 8192, 25
CONTROL = re.compile(r"[\x01-\x06\x10-\x1a]")
# A huge log is tidied in blocks, so that it is never a list of words. They end at a line if one is near.
_BLOCK = re.compile(r".{1,262144}[^\n]{0,4096}\S*", re.S)
_LONGEST_QUOTE = 1000
_CONTEXT = 80

# What UTF-16 never looks like: a run of ASCII with no NUL in it.
EIGHT_BIT = re.compile(rb"[ -~]{16}|[ -~]{2}\r?\n$")

# The site's log box is given these, so they keep to the syntax that JavaScript shares.
RESPELT = {
    **dict.fromkeys(("\u2018", "\u2019", "&lsquo;", "&rsquo;", "&apos;", "&#39;", "&#039;", "&#x27;"), "'"),
    **dict.fromkeys(("\u201c", "\u201d", "&ldquo;", "&rdquo;", "&quot;", "&#34;"), '"'),
    **dict.fromkeys(("\u2013", "&ndash;"), "-"),
    **dict.fromkeys(("\u2014", "&mdash;"), "--"),
    **dict.fromkeys(("\u2026", "&hellip;"), "..."),
    **dict.fromkeys(("<br>", "<br/>", "<br />"), "\n"),
    **dict.fromkeys(("&nbsp;", "&#160;"), " "),
    **dict.fromkeys(("\u200b", "\u00ad", "\ufeff"), ""),
    "&#8216;": "'",
    "&#8217;": "'",
    "&lt;": "<",
    "&gt;": ">",
    "&amp;": "&",
}
"""What forums and word processors make of a log's characters."""
SPELT_OUT_COLOUR = re.compile(r"(?:\^\[|␛|\ufffd|\\x1b|\\033|\\u001b)?\[[0-9]{1,2}(?:;[0-9]{1,3})*m")
_DATE = r"[0-9]{4}[-/][0-9]{2}[-/][0-9]{2}[T ]|[A-Z][a-z]{2} [0-9]{1,2} "
_TIME = r"[0-9]{2}:[0-9]{2}:[0-9]{2}(?:[.,][0-9]+)?(?:Z|[+-][0-9]{2}:?[0-9]{2})?"
_UPTIME = r"\[ ?[0-9]+\.[0-9]+\]|[0-9]+\.[0-9]+ ?s:"  # the kernel's, and OpenVX's
MARGIN = re.compile(rf"\n(?:(?:>|\[?(?:{_DATE})?{_TIME}\]?|{_UPTIME}) ?)+")
"""Quotation marks and timestamps at the start of a line."""
_TIDL_BAR = r"\[[=># ]{1,200}\] ?[0-9]{1,3} ?%"
_TQDM_BAR = r"(?:^[^|]{1,40}: )?[0-9]{1,3}%\|[^|]{0,200}\|[^\[]{0,40}\[[^\]]{0,80}\]"
PROGRESS_BAR = re.compile(f"{_TIDL_BAR}|{_TQDM_BAR}")
_COLOUR_END = re.compile(r"\[[0-9;]+m")


def read_log(path: Path) -> str:
    try:
        with path.open("rb") as file:
            _check_size(os.fstat(file.fileno()).st_size, str(path))
            return read_log_stream(file, str(path))
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None


def read_log_stream(stream: BinaryIO, name: str) -> str:
    data = stream.read(MAX_LOG_BYTES + 1)
    _check_size(len(data), name)
    # Windows PowerShell's > writes UTF-16, and its >> appends that to any file. Signatures are ASCII,
    # which without its NULs is the same in every encoding, and in a mixture of them.
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) and not EIGHT_BIT.search(data)
    text = data.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").replace("\0", "")
    if not text or text.isspace():
        raise UserError(f"{name} is empty.")
    # A serial console leaves a stray control character here and there, so a few do not make a file binary.
    sample = text[:SAMPLE]
    if len(CONTROL.findall(sample)) > len(sample) / ONE_IN:
        raise UserError(f"{name} is not text. Unpack an archive first; for a model, use `scan`.")
    return text


def _check_size(size: int, name: str) -> None:
    if size > MAX_LOG_BYTES:
        raise UserError(f"{name} is over {MAX_LOG_BYTES >> 20} MiB. Pipe in a part of it: tail -c 100M.")


class Log:
    """The text without colour, margins and progress bars."""

    def __init__(self, text: str) -> None:
        self._lines = "\n".join(filter(None, (_tidy(block[0]) for block in _BLOCK.finditer(text))))
        self.flat = self._lines.replace("\n", " ")
        """As signatures want it. Only the line breaks differ, so a place in one is a place in the other."""
        self.may_hold = Sieve(self.flat).passes
        """To ask before a search of `flat` or `tight`."""

    def __contains__(self, fragment: str) -> bool:
        return self.may_hold(fragment) and fragment in self.flat

    @cached_property
    def tight(self) -> str:
        """Without spaces, so that a word is whole again where a terminal or a mailer has wrapped it."""
        return self.flat.replace(" ", "")

    def in_flat(self, span: Span) -> Span:
        """Where a piece of `tight` lies in `flat`."""
        start = self._skip(0, span[0] + 1) - 1
        return start, self._skip(start, span[1] - span[0])

    def _skip(self, place: int, letters: int) -> int:
        while letters:
            place, letters = place + letters, self.flat.count(" ", place, place + letters)
        return place

    def places(self, fragment: str) -> Iterator[Span]:
        start = self.flat.find(fragment) if self.may_hold(fragment) else -1
        while start >= 0:
            yield start, start + len(fragment)
            start = self.flat.find(fragment, start + len(fragment))

    def has_break(self, start: int, end: int) -> bool:
        return self._lines.find("\n", start, end) >= 0

    def quote(self, spans: Iterable[Span]) -> str:
        """The lines that hold the spans, each once."""
        pieces: list[Span] = []
        for start, end in map(self._line, spans):
            if pieces and start <= pieces[-1][1]:
                start = pieces.pop()[0]
            pieces.append((start, end))
        return " ... ".join(self.flat[start:end] for start, end in pieces)

    def _line(self, span: Span) -> Span:
        start = self._lines.rfind("\n", 0, span[0]) + 1
        end = self._lines.find("\n", span[1])
        end = len(self.flat) if end < 0 else end
        if end - start <= _LONGEST_QUOTE:
            return start, end
        # The line breaks were lost, so the nearest whole words stand for the line.
        if span[0] - start > _CONTEXT:
            start = self.flat.find(" ", span[0] - _CONTEXT, span[0]) + 1 or span[0]
        if end - span[1] > _CONTEXT:
            end = max(span[1], self.flat.rfind(" ", span[1], span[1] + _CONTEXT))
        return start, end


def tightened(text: str) -> str:
    """A fragment as `Log.tight` has it."""
    return "".join(_respelt(text).split())


def _respelt(text: str) -> str:
    text = without_colour(text)
    if _COLOUR_END.search(text):
        text = SPELT_OUT_COLOUR.sub("", text)
    for odd, plain in RESPELT.items():
        if odd[0] in text:  # one character is found many times as fast
            text = text.replace(odd, plain)
    return text


def _tidy(block: str) -> str:
    """Where it can, it works on the whole block: a call for each line would double the time."""
    spaced = map(" ".join, map(str.split, _respelt(block).splitlines()))
    lines = MARGIN.sub("\n", "\n" + "\n".join(spaced)).split("\n")
    return "\n".join(filter(None, map(_without_progress, lines) if "%" in block else lines))


def _without_progress(line: str) -> str:
    return flatten(PROGRESS_BAR.sub(" ", line)) if "%" in line else line
