"""Varies a case's toy on one target: the smallest that fails, where it turns, and if the trigger agrees."""

import inspect
import itertools
import math
import random
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import onnx
from hypothesis import strategies as st

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.toy import Toy, home_target
from tidl_regress.errors import UserError, nearest
from tidl_regress.explore.search import Budget, Trials, find_and_shrink, run_and_tidy
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.testability import excess_noise
from tidl_regress.harness.trials import CaseTrial
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.outcome import Kind, Origin, Outcome
from tidl_regress.results.verdict import Verdict

Point = tuple[int, ...]
"""For each parameter, the position of its value in PARAMETERS. Earlier is smaller."""


@dataclass(frozen=True)
class Sample:
    outcome: Outcome
    is_the_failure: bool
    """It fails as the case says, and not in some other way."""
    triggered: bool

    @property
    def kind(self) -> tuple[Kind, bool]:
        return self.outcome.kind, self.is_the_failure


@dataclass(frozen=True)
class Survey:
    trial: CaseTrial
    origin: Origin
    space: Mapping[str, list[Any]]
    samples: Mapping[Point, Sample] = field(default_factory=dict)
    invalid: Collection[Point] = ()
    not_run: str | None = None

    @property
    def size(self) -> int:
        return math.prod(map(len, self.space.values()))

    @property
    def smallest(self) -> Point | None:
        return min((point for point, each in self.samples.items() if each.is_the_failure), default=None)

    @property
    def missed(self) -> list[Point]:
        """It fails as the case says, and the trigger is silent."""
        return sorted(point for point, each in self.samples.items() if each.is_the_failure > each.triggered)

    @property
    def false_alarms(self) -> list[Point]:
        """The trigger fires, and it passes."""
        samples = self.samples.items()
        return sorted(point for point, each in samples if each.triggered and each.outcome.kind is Kind.OK)

    @property
    def other_failures(self) -> list[Point]:
        samples = self.samples.items()
        return sorted(
            p for p, each in samples if each.outcome.kind is not Kind.OK and not each.is_the_failure
        )

    @property
    def excuse(self) -> str | None:
        """Why the trigger may rightly fire on a toy that passes."""
        if self.smallest is None:
            return "this target may be spared"
        if self.trial.case.header.trigger == "broad":
            return "the trigger is marked broad"
        if self.samples[self.smallest].outcome.kind is Kind.WRONG_OUTPUT:
            return "a wrong output may need other inputs to show"
        return None

    @property
    def trigger_is_wrong(self) -> bool:
        return bool(self.missed or (self.false_alarms and not self.excuse))

    def values(self, point: Point) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self.space.items(), point, strict=True)}

    def line(self, point: Point, axis: int) -> list[Point]:
        """The points that differ from this one in one parameter at most."""
        count = len(list(self.space.values())[axis])
        return [(*point[:axis], index, *point[axis + 1 :]) for index in range(count)]


def parameter_space(case: Case) -> dict[str, list[Any]]:
    if not case.has_toy:
        raise UserError(f"{case.id} has no toy to vary.")
    where, listed = case.folder / "model.py", getattr(case.code, "PARAMETERS", None)
    if not listed or not isinstance(listed, Mapping):
        raise UserError(f'{where}: say what may vary, as in PARAMETERS = {{"size": range(1, 65)}}')
    accepted = inspect.signature(case.code.toy).parameters
    takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for name, values in listed.items():
        if name not in accepted and not takes_any:
            raise UserError(f"{where}: PARAMETERS: toy() takes no {name!r}. {nearest(str(name), accepted)}")
        if not isinstance(values, list | tuple | range) or not 0 < len(values) <= 100_000:
            raise UserError(f"{where}: PARAMETERS: {name} needs a list or range of 1 to 100,000 values")
    return {name: list(values) for name, values in listed.items()}


def survey(trial: CaseTrial, runner: Runner, budget: Budget, seed: int) -> Survey:
    space, origin = parameter_space(trial.case), runner.backend.origin
    if reason := _obstacle(trial, runner):
        return Survey(trial, origin, space, not_run=reason)
    trials: Trials[Point, Sample] = Trials(lambda point: _sample(trial, found.values(point), runner), budget)
    found = Survey(trial, origin, space, trials.results, trials.invalid)
    seeds = random.Random(seed)
    points = st.tuples(*(st.integers(0, len(values) - 1) for values in space.values()))

    def fails(point: Point) -> bool:
        return (sample := trials(point)) is not None and sample.is_the_failure

    with budget.while_it_lasts():
        # The toy's own values first: the failure may be too rare to meet by chance.
        if (own := _own_point(trial, space)) is not None and fails(own):
            _find_boundaries(found, trials)
        find_and_shrink(points, fails, seeds, tries=max(1, budget.models // 2))
        _find_boundaries(found, trials)
        # Bisection assumes that nothing changes between two like results. What is left tests that.
        for point in _remaining(found, seeds):
            trials(point)
            _find_boundaries(found, trials)
    return found


def _obstacle(trial: CaseTrial, runner: Runner) -> str | None:
    pinned = trial.result(runner)
    if pinned.verdict is Verdict.INCONCLUSIVE:
        runner.tools(trial.target, trial.flow)  # raises, if it is the install that is broken
        raise UserError(pinned.reason)
    if pinned.verdict is Verdict.NOT_RUN:
        return pinned.reason
    symptom = trial.variant.failure.symptom
    if runner.backend.origin.is_prediction and symptom not in {Symptom.FALLBACK, Symptom.COMPILE_ERROR}:
        return f"its symptom is {symptom}, which only TI's tools can show"
    return None


def _sample(trial: CaseTrial, values: dict[str, Any], runner: Runner) -> Sample | None:
    pinned, toy = (Toy(trial.case, trial.variant, trial.flow, overrides=each) for each in ({}, values))
    try:
        onnx.checker.check_model(toy.model, full_check=True)
        is_empty = not all(output.size for output in toy.reference[0].values())
    except (UserError, onnx.checker.ValidationError, onnx.shape_inference.InferenceError):
        return None
    release = trial.target.release
    if is_empty or (unloadable(toy.model, release) and not unloadable(pinned.model, release)):
        return None
    triggered = toy.triggered(trial.target)
    # Where the trigger is silent, the nodes that it finds in the pinned toy must still reach the C7x.
    suspects = triggered or pinned.triggered(home_target(trial.case, trial.variant))
    subject, failure = Subject.of_toy(toy, suspects), trial.variant.failure
    if trial.case.header.component == "tidl" and excess_noise(toy.job, trial.target):
        if failure.symptom is Symptom.WRONG_OUTPUT:
            return None
        subject = replace(subject, limit=math.inf)  # it can still show a refusal, a crash or a hang
    outcome = subject.assess(run_and_tidy(runner, toy.job, trial.target), trial.target)
    # A prediction does not write TI's log, so it cannot be asked for the signature.
    is_predicted = runner.backend.origin.is_prediction and failure.symptom.value == outcome.kind
    return Sample(outcome, is_predicted or failure.matches(outcome), bool(triggered))


def _own_point(trial: CaseTrial, space: Mapping[str, list[Any]]) -> Point | None:
    own = {name: each.default for name, each in inspect.signature(trial.case.code.toy).parameters.items()}
    own |= trial.variant.params
    if all(own.get(name) in values for name, values in space.items()):
        return tuple(values.index(own[name]) for name, values in space.items())
    return None


def _find_boundaries(found: Survey, trials: Trials[Point, Sample]) -> None:
    """Bisects each parameter through the smallest failing point, and again if that turns up a smaller one."""
    centre = None
    while (smallest := found.smallest) is not None and smallest != centre:
        centre = smallest
        for axis in range(len(centre)):
            while (point := _next_on(found.line(centre, axis), trials)) is not None:
                trials(point)


def _next_on(line: list[Point], trials: Trials[Point, Sample]) -> Point | None:
    """An end of the line, or the middle of a gap between unlike results."""
    line = [point for point in line if point not in trials.invalid]
    for end in line[0], line[-1]:
        if end not in trials.results:
            return end
    tried = [index for index, point in enumerate(line) if point in trials.results]
    for low, high in itertools.pairwise(tried):
        if high - low > 1 and trials.results[line[low]].kind != trials.results[line[high]].kind:
            return line[(low + high) // 2]
    return None


def _remaining(found: Survey, seeds: random.Random) -> Iterator[Point]:
    """The whole space in a seeded order or, if it is vast, a part of it."""
    for number in seeds.sample(range(min(found.size, 2**62)), min(found.size, 10_000)):
        point = []
        for values in found.space.values():
            number, index = divmod(number, len(values))
            point.append(index)
        yield tuple(point)
