"""What a search found, as lines for a terminal."""

import itertools
from collections.abc import Iterator, Sequence

from tidl_regress.explore.around_case import Point, Survey
from tidl_regress.explore.between_releases import Differences, Group
from tidl_regress.explore.generate import Graph
from tidl_regress.outcome import Kind
from tidl_regress.text import some

SHOWN_POINTS = 4


def survey_lines(survey: Survey) -> Iterator[str]:
    trial = survey.trial
    bits = trial.variant.options.bits
    heading = f"{trial.case.id}, variant {trial.variant.name}, {bits} bits, on {trial.target}"
    if survey.not_run:
        yield f"{heading}: not run, since {survey.not_run}"
        return
    skipped = f", and {len(survey.invalid)} skipped as invalid or too noisy" if survey.invalid else ""
    yield f"{heading}: {len(survey.samples)} of {survey.size} toys {survey.origin.label}{skipped}"
    if (smallest := survey.smallest) is None:
        yield "  None of them fails as the case says."
    else:
        yield f"  Smallest that fails: {_spelt(survey, smallest)}"
        yield f"    {survey.origin.tells(survey.samples[smallest].outcome)}"
        for axis, name in enumerate(survey.space):
            yield f"  Boundary of {name}: {'; '.join(_stretches(survey, smallest, axis))}"
    if points := survey.other_failures:
        yield f"  Fails in another way: {_some(survey, points)}"
        yield f"    {survey.origin.tells(survey.samples[points[0]].outcome)}"
    if points := survey.missed:
        yield f"  DISAGREE: the trigger is silent, yet it fails: {_some(survey, points)}"
    if points := survey.false_alarms:
        yield f"  DISAGREE: the trigger fires, yet it passes: {_some(survey, points)}"
        if survey.excuse:
            yield f"    That does not count against it, since {survey.excuse}."
    if survey.samples and not (survey.missed or survey.false_alarms):
        yield "  The trigger agrees with every result."


def _spelt(survey: Survey, point: Point) -> str:
    return " ".join(f"{name}={value!r}" for name, value in survey.values(point).items())


def _some(survey: Survey, points: Sequence[Point]) -> str:
    return some([_spelt(survey, point) for point in points], SHOWN_POINTS)


def _stretches(survey: Survey, centre: Point, axis: int) -> Iterator[str]:
    """Runs of like results along one parameter. A run says so if some values within it were not tried."""
    values = list(survey.space.values())[axis]
    tried = [point for point in survey.line(centre, axis) if point in survey.samples]
    for (kind, _), alike in itertools.groupby(tried, lambda point: survey.samples[point].kind):
        indices = [point[axis] for point in alike]
        ends = " to ".join(repr(values[index]) for index in dict.fromkeys([indices[0], indices[-1]]))
        span = indices[-1] - indices[0] + 1
        partly = f" ({len(indices)} of these {span} run)" if len(indices) < span else ""
        yield f"{ends} {'passes' if kind is Kind.OK else f'fails ({kind})'}{partly}"


def title(group: Group) -> str:
    comparison = group.comparison
    cases = " or ".join(each.case.id for each in comparison.cases)
    standing = f", new{f' (or perhaps {cases})' if cases else ''}" if group.is_new else f", known as {cases}"
    return f"{comparison.heading}{'' if comparison.doubt else standing}: {' > '.join(group.graph.operators)}"


def group_lines(found: Differences, group: Group) -> Iterator[str]:
    count, comparison = found.count(group), group.comparison
    label = "Predicted: " if found.origin.is_prediction else ""
    yield f"{label}{title(group)} ({count} {'graph' if count == 1 else 'graphs'})"
    yield from (f"    {line}" for line in _graph_lines(group.graph))
    for target, outcome in (found.older, comparison.older), (found.newer, comparison.newer):
        yield f"  {target.release}: {found.origin.tells(outcome)}"
    if comparison.doubt:
        yield f"  No verdict, since {comparison.doubt}."
    if not group.shrunk:
        yield "  Shrinking was cut short, so there may be a smaller graph."


def _graph_lines(graph: Graph) -> Iterator[str]:
    yield f"x: float{list(graph.shape)}, opset {graph.opset}, optimiser {'on' if graph.optimiser else 'off'}"
    yield from graph.lines
    for name, data in graph.constants.items():
        is_setting = data.dtype.kind == "i" or data.ndim == 0 or name.startswith("scales")
        yield f"{name} = {data.tolist()}" if is_setting else f"{name}: float{list(data.shape)}"


def totals(found: Differences) -> str:
    def counted(heading: str) -> str:
        groups = [group for group in found.groups if group.comparison.heading == heading]
        new = sum(group.is_new for group in groups)
        return f"{len(groups)} {heading}{f' ({new} new)' if new else ''}"

    groups = ", ".join(map(counted, dict.fromkeys(group.comparison.heading for group in found.groups)))
    what = f"Groups: {groups}" if groups else "No difference"
    return f"{len(found.results)} graphs {found.origin.label}. {what}."
