"""Statuses, grouped for drawing. A sign gives the state and a border the grade, so neither needs colour."""

from collections.abc import Container, Iterator, Sequence
from itertools import groupby

from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Grade, Status
from tidl_regress.site.entries import SERVED_SOCS, Entry, by_look
from tidl_regress.targets import RELEASES, SOCS, Release, Target

Span = tuple[str, ...]
"""One name, or the first and the last of a range."""
History = tuple[tuple[Status, tuple[Span, ...]], ...]

SIGNS = {
    State.FAILS: "✕",
    State.LIMIT: "▲",
    State.POSSIBLE: "~",
    State.NOT_OFFLOADED: "↓",
    State.WORKS: "✓",
    State.UNKNOWN: "?",
}
GRADES = {
    Grade.OBSERVED: "this suite ran the toy and saw it",
    Grade.SOURCE_BUILD: "observed on a source build, which has no memory planner and no C7x kernels",
    Grade.REPORTED: "a source says so",
    Grade.INFERRED: "follows from other evidence",
    Grade.PROMISED: "nothing confirms the fix yet",
    Grade.PREDICTED: "follows from the offload rules",
    Grade.UNKNOWN: "no evidence either way",
}


def sign(status: Status) -> str:
    return "◇" if status.grade is Grade.PROMISED else SIGNS[status.state]


def code_line(release: Release) -> str:
    return ".".join(map(str, release.line))


_CODE_LINES = list(dict.fromkeys(map(code_line, RELEASES.values())))


def spans(names: Sequence[str], chosen: Container[str]) -> tuple[Span, ...]:
    """The chosen names as ranges. A range never hides a name that is not chosen."""
    runs = [list(run) for is_chosen, run in groupby(names, key=chosen.__contains__) if is_chosen]
    return tuple(tuple(dict.fromkeys((run[0], run[-1]))) for run in runs)


def bars(entry: Entry, soc: str) -> Iterator[tuple[int, str, Status | None, str]]:
    """A row of the grid. Neighbours that agree share one bar: its width, releases, status and reasons."""
    cells = [(name, entry.statuses.get(Target(release, SOCS[soc]))) for name, release in RELEASES.items()]
    for _, alike in groupby(cells, key=lambda cell: cell[1] and cell[1].rank):
        names, statuses = zip(*alike, strict=True)
        reasons = "; ".join(dict.fromkeys(map(str, (statuses[0], statuses[-1]))))
        yield len(names), " to ".join(dict.fromkeys((names[0], names[-1]))), statuses[0], reasons


def histories(entry: Entry) -> dict[History, list[str]]:
    """The SoCs that share each history: every kind of status, with its releases."""
    socs: dict[History, list[str]] = {}
    for soc in SERVED_SOCS:
        on_soc = {target: status for target, status in entry.statuses.items() if target.soc.name == soc}
        served = [target.release.id for target in on_soc]
        if history := tuple(
            (Status(*look), spans(served, {target.release.id for target in targets}))
            for look, targets in by_look(on_soc).items()
        ):
            socs.setdefault(history, []).append(soc)
    return socs


def evidence(entry: Entry, soc: str | None) -> list[tuple[Status, tuple[Span, ...], set[Target]]]:
    """Each kind of evidence for the issue, on one SoC or on all, with its code lines. The best is first."""
    on_soc = {target: status for target, status in entry.affected.items() if soc in {None, target.soc.name}}
    found = [
        (Status(*look), spans(_CODE_LINES, {code_line(target.release) for target in targets}), set(targets))
        for look, targets in by_look(on_soc).items()
    ]
    return sorted(found, key=lambda each: each[0].rank)
