"""A qualification for a terminal and as Markdown, and a bisection for a terminal."""

import re
from collections.abc import Iterator

from tidl_regress.outcome import Basis
from tidl_regress.qualify import of_sweep, outline
from tidl_regress.qualify.bisect import BisectedRow, Bisection
from tidl_regress.qualify.qualification import Qualification
from tidl_regress.results.changes import Change
from tidl_regress.text import columns, counted, printable, shortened, some

MOST_DOUBTS = 10
# Why something was not compared must not push what got worse off the screen.
_MOST_ENTRIES = dict.fromkeys((Change.NOT_COMPARABLE, Change.NO_BASELINE, Change.NOT_RUN), 5) | {
    Change.SAME: 40
}


def terminal_lines(qualification: Qualification) -> Iterator[str]:
    """The conclusion comes last, where it stays in view."""
    yield qualification.title
    yield from (f"  {role + ':':<11}{origin}" for role, origin in outline.origins(qualification))
    for section in outline.sections(qualification):
        yield from ("", section.heading)
        shown = section.entries[: _MOST_ENTRIES.get(section.change)]
        for entry in shown:
            yield f"  {some(entry.rows, 3)} on {entry.where}"
            yield from (f"      {line}" for line in (entry.detail, *entry.remarks))
        if more := len(section.entries) - len(shown):
            yield f"  And {counted(more, 'more reason')}, which --output lists."
    if table := of_sweep.operators(qualification.comparisons, only_changes=True):
        yield from ("", f"{of_sweep.OPERATORS}, where they differ", *(f"  {line}" for line in columns(table)))
    doubts = shortened(qualification.doubts, MOST_DOUBTS)
    for heading, lines in (("Notes", qualification.notes), ("Doubts", doubts)):
        yield from ("", heading, *(f"  {line}" for line in lines)) if lines else ()
    yield from ("", outline.totals(qualification), qualification.scope, f"{outline.verdict(qualification)}.")


def markdown(qualification: Qualification) -> str:
    lines = [
        f"# {qualification.title}",
        "",
        f"**{outline.verdict(qualification)}.** {qualification.scope}",
        "",
    ]
    lines += [f"- {role}: {_plain(origin)}" for role, origin in outline.origins(qualification)]
    lines += [f"- {outline.totals(qualification)}", f"- Made {qualification.created:%Y-%m-%d %H:%M} UTC."]
    lines += _bullets("Doubts", qualification.doubts)
    for section in outline.sections(qualification):
        lines += ["", f"## {section.heading}", ""]
        for entry in section.entries:
            lines.append(f"- {_code(some(entry.rows, 20))} on {entry.where}: {_code(entry.detail)}")
            lines += [f"  - {_code(remark)}" for remark in entry.remarks]
    if table := of_sweep.operators(qualification.comparisons):
        head, *rows = (f"| {' | '.join(map(_plain, row))} |" for row in table)
        lines += ["", f"## {of_sweep.OPERATORS}", "", head, "|---" * len(table[0]) + "|", *rows]
    return "\n".join([*lines, *_bullets("Notes", qualification.notes), ""])


def bisection_lines(bisection: Bisection) -> Iterator[str]:
    yield from bisection.notes
    for finding in bisection.findings:
        yield f"{finding.row} on {finding.soc} ({bisection.backend.words})"
        for step in finding.steps:
            span = " to ".join(dict.fromkeys((step.releases[0], step.releases[-1])))
            shared = f" [the same code; {step.ran} was run]" if step.ran and len(step.releases) > 1 else ""
            yield f"  {span:<28}{step.standing or '-':<9}{step.detail}{shared}".rstrip()
        yield from (f"  note: {note}" for note in finding.notes)
        yield _answer(finding)
    if bisection.basis is Basis.PREDICTED:
        yield "This is only PREDICTED, from what each release offloads. TI's tools are needed to tell."


def _answer(finding: BisectedRow) -> str:
    if not finding.suspects:
        return f"Could not tell: {finding.detail}"
    if len(finding.suspects) == 1:
        return f"The {finding.seeks} release is {finding.suspects[0]}: {finding.detail}"
    return (
        f"The {finding.seeks} release is one of {', '.join(finding.suspects)}; "
        f"the skipped ones leave this range: {finding.detail}"
    )


def _bullets(heading: str, lines: tuple[str, ...]) -> list[str]:
    return ["", f"## {heading}", "", *(f"- {_plain(line)}" for line in lines)] if lines else []


def _plain(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>&~$@#!]|^[-+]|(?<=\d)[.)](?= ))", r"\\\1", printable(text))


def _code(text: str) -> str:
    """Inside a span with a longer fence than any of its own, no text is markup, a link or a mention."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    pad = " " if len(fence) > 1 else ""
    return f"{fence}{pad}{printable(text)}{pad}{fence}"
