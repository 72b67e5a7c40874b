"""Runs random graphs on one release or two, and shrinks and groups what they get wrong."""

import itertools
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tidl_regress.backends.base import Backend
from tidl_regress.catalog.explain import Explanation
from tidl_regress.errors import UserError
from tidl_regress.explore.search import Budget, Trials, run_and_tidy
from tidl_regress.generate import draw_from
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.view import view
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.testability import doubt_about
from tidl_regress.job import Job
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Flow, Origin, Outcome
from tidl_regress.reduce import Candidate
from tidl_regress.results.changes import Change, Effect, classify
from tidl_regress.sweep.causes import DEFECTS, KnownCauses, operators_of, smallest_piece, with_toy
from tidl_regress.sweep.packs import HEALTHY
from tidl_regress.targets import Selection, Target

SHRINK_RUNS = 30
"""For each group, so that no stubborn graph uses the budget up."""
BARREN_DRAWS = 300
"""With nothing to run in so many draws on end, the search stops."""

_HEADINGS: dict[Change | None, str] = {
    Change.LOST_OFFLOAD: "REGRESSED",
    Change.WORSE_FAILURE: "CHANGED",
    Change.OTHER_FAILURE: "CHANGED",
    Change.SAME: "FAILS_ON_BOTH",
    Change.NO_BASELINE: "FAILS",
}


@dataclass(frozen=True)
class Contrast:
    """One graph on each release, the oldest first."""

    outcomes: Sequence[Outcome]
    change: Change | None
    """None where there is nothing to report."""
    cases: tuple[Explanation, ...] = ()
    """Of the newest release's failure or, if it has none, of the older's."""
    doubt: str | None = None
    """Why nobody can say what is right."""

    @property
    def known_as(self) -> str | None:
        return next((each.case.id for each in self.cases if each.is_close), None)

    @property
    def kind(self) -> object:
        """What shrinking must keep, so that it cannot drift to another fault."""
        failures = tuple(each.kind for each in self.outcomes if each.kind not in HEALTHY)
        return self.change and (self.change, self.known_as, failures)

    @property
    def heading(self) -> str:
        if self.doubt:
            return "UNDECIDED"
        return _HEADINGS.get(self.change) or str(self.change).upper().replace("-", "_")


@dataclass(eq=False)
class Group:
    """Graphs that are taken to show one thing, under the smallest of them."""

    job: Job
    contrast: Contrast
    first_seen: float
    """Seconds into the search."""
    count: int = 1
    shrunk: bool = False

    @property
    def is_new(self) -> bool:
        return not (self.contrast.doubt or self.contrast.known_as)

    @property
    def is_worse(self) -> bool:
        """Than the older release or, with none, than what is known."""
        change = self.contrast.change
        if change is Change.NO_BASELINE:
            return self.is_new
        return change is Change.OTHER_FAILURE or bool(change and change.effect is Effect.WORSE)

    def holds(self, job: Job, contrast: Contrast) -> bool:
        has_its_nodes = Counter(operators_of(self.job)) <= Counter(operators_of(job))
        is_alike = has_its_nodes and self.job.options.optimiser <= job.options.optimiser
        return contrast.kind == self.contrast.kind and (bool(contrast.known_as) or is_alike)


@dataclass
class Findings:
    targets: Sequence[Target]
    origin: Origin
    groups: list[Group] = field(default_factory=list)
    graphs: int = 0
    avoided: int = 0
    """Graphs that were not run, as a known defect would have failed them."""
    seconds: float = 0


@dataclass(frozen=True)
class Hunt:
    """One release or two on one SoC, and the cases that may explain what they do."""

    targets: Sequence[Target]
    runner: Runner
    causes: KnownCauses
    options: Options

    def search(
        self,
        operators: Sequence[str],
        budget: Budget,
        seed: int,
        announce: Callable[[Group], None] = lambda group: None,
    ) -> Findings:
        found, subjects = Findings(self.targets, self.runner.backend.origin), dict[str, Subject]()
        trials = Trials[str, Contrast](lambda digest: self.compare(subjects[digest]), budget)

        def contrast_of(subject: Subject) -> Contrast | None:
            subjects.clear()
            subjects[subject.job.digest] = subject
            return trials(subject.job.digest)

        newest_opset, last_run = min(target.release.max_opset for target in self.targets), 0
        with budget.while_it_lasts():
            for number in itertools.count():
                if number - last_run > BARREN_DRAWS:
                    break
                job = draw_from(operators, f"search {seed} {number}", newest_opset).job(self.options)
                if self._is_foreseen(job):
                    found.avoided += 1
                elif (subject := self._subject(job)) and (contrast := contrast_of(subject)):
                    last_run = number
                    if contrast.change and not _join(found.groups, job, contrast):
                        found.groups.append(group := Group(job, contrast, budget.elapsed))
                        _shrink(group, subject, contrast_of)
                        _absorb(found.groups, group)
                        announce(group)
        found.graphs, found.seconds = len(trials.results), budget.elapsed
        found.groups.sort(key=lambda group: ([*Change].index(group.contrast.change), not group.is_new))
        return found

    def compare(self, subject: Subject) -> Contrast:
        job, origin = subject.job, self.runner.backend.origin
        runs = [run_and_tidy(self.runner, job, target) for target in self.targets]
        outcomes = [*map(subject.assess, runs, self.targets)]
        change = classify(*outcomes)[0] if len(outcomes) > 1 else Change.NO_BASELINE
        if all(each.kind in HEALTHY for each in outcomes):
            is_news = change.effect is Effect.WORSE or change is Change.GAINED_OFFLOAD
            return Contrast(outcomes, change if is_news else None)
        if doubt := doubt_about(job, subject.reference):
            return Contrast(outcomes, Change.NOT_COMPARABLE, doubt=doubt)
        explained = [
            tuple(self.causes.explain(job, target, origin, outcome, run.log))
            for target, run, outcome in zip(self.targets, runs, outcomes, strict=True)
            if outcome.kind not in HEALTHY
        ]
        is_other = change is Change.SAME and explained[0] != explained[-1]
        return Contrast(outcomes, Change.OTHER_FAILURE if is_other else change, explained[-1])

    def _is_foreseen(self, job: Job) -> bool:
        """Between two releases a known defect may be the very change."""
        config, origin = Config(self.targets[0], job.options), self.runner.backend.origin
        return len(self.targets) == 1 and self.causes.foresee(
            [*view(job.model).graph], config, origin, DEFECTS
        )

    def _subject(self, job: Job) -> Subject | None:
        """None for a graph that no release is meant to load, or whose outputs could not be judged."""
        if job.options.flow is Flow.ONNXRT and all(
            unloadable(job.model, each.release) for each in self.targets
        ):
            return None
        try:
            reference = run_on_cpu(job.model, job.inputs)
        except Exception:  # ONNX Runtime's errors share no base class
            return None
        is_finite = all(np.isfinite(data).all() for frame in reference for data in frame.values())
        return Subject(job, reference) if is_finite else None


def one_or_two_targets(selection: Selection, backend: Backend) -> list[Target]:
    """The older first. On `arm` the SoC makes no difference, so it need not be named."""
    by_soc = {
        target.soc: [each for each in selection.targets if each.soc == target.soc]
        for target in selection.targets
    }
    most = max(map(len, by_soc.values()))
    choices = [targets for targets in by_soc.values() if len(targets) == most]
    if most > 2:
        raise UserError(
            "Name a case to vary, or one or two releases for one SoC: --sdk 11_02_12_00,11_02_13_00."
        )
    if len(choices) > 1 and backend.origin.has_c7x:
        socs = ", ".join(targets[0].soc.name for targets in choices)
        raise UserError(f"Releases are searched on one SoC. Name it with --soc: {socs}.")
    older, newer = choices[0][0].release, choices[0][-1].release
    if most == 1 and backend.origin.is_prediction:
        raise UserError(
            "The embedded backend shows no defect, so one release needs TI's tools or --backend arm."
        )
    if most == 2 and not backend.origin.has_c7x and older.runtime == newer.runtime:
        raise UserError(
            f"{older} and {newer} are both built on ONNX Runtime {older.runtime}, "
            "so the arm backend cannot tell them apart."
        )
    return choices[0]


def _join(groups: Sequence[Group], job: Job, contrast: Contrast) -> bool:
    if group := next((each for each in groups if each.holds(job, contrast)), None):
        group.count += 1
    return bool(group)


def _shrink(group: Group, subject: Subject, contrast_of: Callable[[Subject], Contrast | None]) -> None:
    """The group keeps each gain at once, since the budget may end at any run."""
    kind = group.contrast.kind

    def kind_of(smaller: Subject) -> object:
        if (contrast := contrast_of(smaller)) and contrast.kind == kind:
            group.job, group.contrast = smaller.job, contrast
        return contrast and contrast.kind

    def check(toy: Candidate) -> object:
        return kind_of(with_toy(replace(subject, job=group.job), toy))

    kind_of(replace(subject, job=replace(subject.job, options=replace(subject.job.options, optimiser=False))))
    smallest_piece(replace(subject, job=group.job), check, SHRINK_RUNS, sizes=group.is_new)
    group.shrunk = True


def _absorb(groups: list[Group], smaller: Group) -> None:
    """Earlier groups that were not shrunk as far are part of this one."""
    for group in [each for each in groups if each is not smaller and smaller.holds(each.job, each.contrast)]:
        smaller.first_seen, smaller.count = (
            min(smaller.first_seen, group.first_seen),
            smaller.count + group.count,
        )
        groups.remove(group)
