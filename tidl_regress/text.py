"""Keeps users' text as text, and lays out counts, lists and tables."""

from collections.abc import Sequence


def printable(text: str) -> str:
    """One line for a terminal, with control characters spelt out so that they cannot act."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def time_left(seconds: float, done: int, total: int) -> str:
    """To follow a count, once `seconds` is long enough to tell."""
    if seconds < 5 or not 0 < done < total:
        return ""
    left = seconds * (total - done) / done
    return f", about {left / 60:.0f} min left" if left > 90 else f", about {left:.0f} s left"


def shortened(entries: Sequence[str], most: int | None) -> list[str]:
    """The first few, then how many are left out. A count never stands in for a single entry."""
    if most is None or len(entries) <= most + 1:
        return list(entries)
    return [*entries[:most], f"and {len(entries) - most:,} more"]


def some(names: Sequence[str], most: int | None) -> str:
    shown = shortened(names, most)
    return ", ".join(shown) if len(shown) == len(names) else f"{', '.join(shown[:-1])} {shown[-1]}"


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
