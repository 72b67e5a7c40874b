"""What a search found, as lines for a terminal."""

import itertools
from collections.abc import Iterator, Sequence

import onnx

from tidl_regress.explore.around_case import Point, Survey
from tidl_regress.explore.random_graphs import Findings, Group
from tidl_regress.graphs.view import opset
from tidl_regress.job import Job
from tidl_regress.outcome import Kind
from tidl_regress.sweep.causes import operators_of
from tidl_regress.text import counted, some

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
    contrast = group.contrast
    perhaps = " or ".join(each.case.id for each in contrast.cases)
    new = f", new (or perhaps {perhaps})" if perhaps else ", new"
    standing = "" if contrast.doubt else new if group.is_new else f", known as {contrast.known_as}"
    return f"{contrast.heading}{standing}: {' > '.join(operators_of(group.job))}"


def group_lines(found: Findings, group: Group) -> Iterator[str]:
    label = "Predicted: " if found.origin.is_prediction else ""
    yield f"{label}{title(group)} ({counted(group.count, 'graph')})"
    yield from (f"    {line}" for line in _graph_lines(group.job))
    for target, outcome in zip(found.targets, group.contrast.outcomes, strict=True):
        yield f"  {target.release}: {found.origin.tells(outcome)}"
    if group.contrast.doubt:
        yield f"  No verdict, since {group.contrast.doubt}."
    if not group.shrunk:
        yield "  Shrinking was cut short, so there may be a smaller graph."


def _graph_lines(job: Job) -> Iterator[str]:
    inputs = [f"{name}: {data.dtype}{list(data.shape)}" for name, data in job.inputs[0].items()]
    yield ", ".join(
        [*inputs, f"opset {opset(job.model)}", f"optimiser {'on' if job.options.optimiser else 'off'}"]
    )
    yield from (onnx.printer.to_text(node).strip().partition("] ")[2] for node in job.model.graph.node)
    for tensor in job.model.graph.initializer:
        data = onnx.numpy_helper.to_array(tensor)
        is_setting = data.size <= (12 if data.dtype.kind == "i" else 4)
        yield tensor.name + (f" = {data.tolist()}" if is_setting else f": {data.dtype}{list(data.shape)}")


def totals(found: Findings) -> str:
    def tally(heading: str) -> str:
        groups = [group for group in found.groups if group.contrast.heading == heading]
        new = sum(group.is_new for group in groups)
        return f"{len(groups)} {heading}{f' ({new} new)' if new else ''}"

    groups = ", ".join(map(tally, dict.fromkeys(group.contrast.heading for group in found.groups)))
    what = f"Groups: {groups}" if groups else "No difference" if len(found.targets) > 1 else "No failure"
    line = f"{found.graphs} graphs {found.origin.label}. {what}."
    if len(found.targets) > 1:
        return line
    hourly = sum(group.is_new for group in found.groups) * 3600 / found.seconds
    return f"{line} That is {hourly:,.0f} new an hour. Not run, as a known trigger fires: {found.avoided}."
