"""Statuses, grouped for drawing. A sign gives the state and a border the grade, so neither needs colour."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import groupby

from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import Grade, Status
from tidl_regress.site.entries import Entry, by_look
from tidl_regress.targets import RELEASES

Span = tuple[str, ...]
"""One name, or the first and the last of a range."""
History = tuple[tuple[Status, tuple[Span, ...], tuple[str, ...]], ...]
"""Each kind of status on one SoC, with its releases, and the SDKs whose stock tools are among them."""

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


_CODE_LINE = {name: ".".join(map(str, release.line)) for name, release in RELEASES.items()}


def code_lines(releases: Iterable[str]) -> str:
    chosen = spans([*dict.fromkeys(_CODE_LINE.values())], {_CODE_LINE[name] for name in releases})
    return ", ".join(map(" to ".join, chosen))


def spans(names: Sequence[str], chosen: Container[str]) -> tuple[Span, ...]:
    """The chosen names as ranges. A range never hides a name that is not chosen."""
    runs = [list(run) for is_chosen, run in groupby(names, key=chosen.__contains__) if is_chosen]
    return tuple(tuple(dict.fromkeys((run[0], run[-1]))) for run in runs)


def bars(entry: Entry, soc: str) -> Iterator[tuple[int, str, Status | None, str]]:
    """A row of the grid. Neighbours that agree share one bar: its width, releases, status and reasons."""
    cells = [(name, entry.by_soc[soc].get(name)) for name in RELEASES]
    for _, alike in groupby(cells, key=lambda cell: cell[1] and cell[1].rank):
        names, statuses = zip(*alike, strict=True)
        reasons = "; ".join(dict.fromkeys(map(str, (statuses[0], statuses[-1]))))
        yield len(names), " to ".join(dict.fromkeys((names[0], names[-1]))), statuses[0], reasons


def histories(entry: Entry) -> dict[History, list[str]]:
    """The SoCs that share each history."""
    socs: dict[History, list[str]] = {}
    for soc, statuses in entry.by_soc.items():
        if history := tuple(
            (Status(*look), spans([*statuses], {*names}), _sdks(names))
            for look, names in by_look(statuses).items()
        ):
            socs.setdefault(history, []).append(soc)
    return socs


def _sdks(releases: Iterable[str]) -> tuple[str, ...]:
    rows = (RELEASES[name].row for name in releases)
    return tuple(dict.fromkeys(line for row in rows if row["kind"] == "default" for line in row["sdk"]))
