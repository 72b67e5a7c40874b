"""A qualification as one HTML file, with no script and nothing to fetch."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2

from tidl_regress.outcome import Stage
from tidl_regress.qualify import of_sweep, outline
from tidl_regress.qualify.comparison import Comparison
from tidl_regress.qualify.qualification import Qualification
from tidl_regress.results.changes import RIGHT, Change, Effect, error_of, have_one_measure
from tidl_regress.results.report import Seen
from tidl_regress.text import printable, some

MOST_TICKS = 7
MOST_MOVES = 20
SMALLEST = 1e-16
"""Anything below is drawn as zero."""


@dataclass(frozen=True)
class Scale:
    """Logarithmic, from 0 to 1, with room at the ends for zero and for what has no number."""

    low: int
    high: int

    @classmethod
    def over(cls, values: Sequence[float]) -> "Scale":
        powers = [math.log10(value) for value in values if SMALLEST <= value < math.inf] or [0]
        low = math.floor(min(powers))
        return cls(low, max(low + 1, math.ceil(max(powers))))

    def __call__(self, value: float) -> float:
        if not SMALLEST <= value < math.inf:
            return float(value == math.inf)
        return 0.12 + 0.76 * (math.log10(value) - self.low) / (self.high - self.low)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        powers = range(self.high, self.low - 1, -math.ceil((self.high - self.low + 1) / MOST_TICKS))
        labelled = [(self(10.0**n), f"{10.0**n:g}" if abs(n) < 3 else f"1e{n}") for n in powers]
        return [(0, "0"), *labelled, (1, "\N{INFINITY}")]


@dataclass(frozen=True)
class Point:
    comparison: Comparison
    before: float
    after: float
    limit: float | None
    socs: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        where = self.socs[0] if len(self.socs) == 1 else f"{len(self.socs)} SoCs"
        return f"{self.comparison.row} on {where}"


@dataclass(frozen=True)
class Plot:
    points: Sequence[Point]
    """Those that matter most come last, and so are drawn on top."""
    scale: Scale

    @classmethod
    def of(cls, comparisons: Sequence[Comparison], measure: Callable[[Seen], float | None]) -> "Plot":
        points: dict[tuple[object, ...], Point] = {}
        for each in sorted(comparisons, key=_rank, reverse=True):
            if each.basis and each.baseline and each.candidate and each.candidate.outcome:
                before, after = measure(each.baseline), measure(each.candidate)
                if before is not None and after is not None:
                    point = Point(each, before, after, each.candidate.outcome.limit)
                    points.setdefault((each.row, each.change, before, after), point).socs.append(each.soc)
        values = [value for point in points.values() for value in (point.before, point.after)]
        return cls(list(points.values()), Scale.over(values))

    def moves(self) -> "Plot":
        """The changed ones that moved furthest, on a scale that also holds their limits."""
        moved = [p for p in self.points if p.comparison.change is not Change.SAME and p.before != p.after]
        moved.sort(key=lambda p: (_rank(p.comparison), -abs(self.scale(p.after) - self.scale(p.before))))
        shown = moved[:MOST_MOVES]
        return Plot(shown, Scale.over([value for p in shown for value in (p.before, p.after, p.limit or 0)]))


def _has_one_measure(each: Comparison) -> bool:
    before, after = (seen.outcome if seen else None for seen in (each.baseline, each.candidate))
    return not (before and after) or have_one_measure(before, after)


def html(qualification: Qualification) -> str:
    comparisons = qualification.comparisons
    mixed = len({each.backend for each in comparisons}) > 1
    rows: dict[str, dict[str, Comparison]] = defaultdict(dict)
    for each in comparisons:
        rows[each.row][outline.place(each, mixed)] = each
    changed, unchanged = {}, {}
    for row, cells in sorted(rows.items(), key=lambda item: min(map(_rank, item[1].values()))):
        changes = {cell.change for cell in cells.values()}
        if changes - {Change.SAME, Change.NOT_RUN}:
            changed[row] = cells
        elif Change.SAME in changes:
            unchanged[row] = cells
    errors = Plot.of(
        [*filter(_has_one_measure, comparisons)],
        lambda seen: error_of(seen.outcome) if seen.outcome else None,
    )
    sections = list(outline.sections(qualification))
    anchors: dict[str, dict[str, str]] = defaultdict(dict)  # a row's worst comes first
    for section in sections:
        for number, entry in enumerate(section.entries, 1):
            for each in entry.comparisons:
                anchors[each.row][outline.place(each, mixed)] = f"{section.change}-{number}"
    environment = jinja2.Environment(
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=_shown,
    )
    return environment.from_string(Path(__file__).with_name("page.html").read_text("utf-8")).render(
        some=some,
        q=qualification,
        outline=outline,
        operators=of_sweep.operators(comparisons),
        operators_heading=of_sweep.OPERATORS,
        sections=sections,
        anchors=anchors,
        columns=sorted({column for cells in rows.values() for column in cells}),
        changed=changed,
        unchanged=dict(sorted(unchanged.items())),
        errors=errors,
        moves=errors.moves(),
        times=Plot.of(comparisons, _compile_seconds),
        cell_text=_cell_text,
    )


def _compile_seconds(seen: Seen) -> float | None:
    """The time until a compile failed says nothing about its speed."""
    failed = seen.outcome and seen.outcome.stage is Stage.COMPILE and seen.outcome.kind not in RIGHT
    return None if failed else seen.compile_seconds


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.4g}"
    return printable(value) if type(value) is str else value


def _rank(comparison: Comparison) -> tuple[int, int]:
    return list(Effect).index(comparison.effect), list(Change).index(comparison.change)


def _cell_text(each: Comparison) -> str:
    outcome = each.candidate.outcome if each.candidate else None
    if each.change is not Change.SAME or outcome is None:
        return each.change.replace("-", " ")
    return str(outcome.kind) if outcome.kind in RIGHT else f"still {outcome.kind}"
