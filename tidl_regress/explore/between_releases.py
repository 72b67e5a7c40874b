"""Runs random graphs on two releases, and shrinks and groups what either gets wrong."""

import hashlib
import random
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import numpy as np
import onnx

from tidl_regress.backends.base import Backend, Run
from tidl_regress.catalog import Catalog
from tidl_regress.catalog.explain import Explanation, FailedModel
from tidl_regress.compare import Frames
from tidl_regress.errors import UserError
from tidl_regress.explore.generate import Graph, graphs
from tidl_regress.explore.search import Budget, Enough, Trials, find_and_shrink, run_and_tidy
from tidl_regress.files import write_whole
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.view import view
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.harness.testability import doubt_about, excess_noise
from tidl_regress.job import Job
from tidl_regress.options import Config, Options
from tidl_regress.outcome import Kind, Origin, Outcome
from tidl_regress.results.changes import Change, Effect, classify
from tidl_regress.targets import Selection, Target

ROUND = 600
"""Graphs drawn before Hypothesis starts afresh."""
SHRINK_RUNS, SHRINK_RUNS_IF_WORSE = 40, 120
"""For each group, so that the budget goes to regressions and no stubborn graph uses it up."""
BARREN_ROUNDS = 3
"""With nothing untried in so many rounds on end, the search stops."""

_HEADINGS: dict[Change | None, str] = {
    Change.LOST_OFFLOAD: "REGRESSED",
    Change.WORSE_FAILURE: "CHANGED",
    Change.OTHER_FAILURE: "CHANGED",
    Change.SAME: "FAILS_ON_BOTH",
}


@dataclass(frozen=True)
class Contrast:
    """One graph on both releases."""

    older: Outcome
    newer: Outcome
    change: Change | None
    """None where there is nothing to report."""
    cases: tuple[Explanation, ...] = ()
    """Of the newer release's failure or, if it has none, of the older's."""
    doubt: str | None = None
    """Why nobody can say which release is right."""

    @property
    def kind(self) -> object:
        """What shrinking must keep, so that it cannot drift to another fault."""
        return self.change, self.cases, None if self.doubt else self.older.kind, self.newer.kind

    @property
    def heading(self) -> str:
        if self.doubt:
            return "UNDECIDED"
        return _HEADINGS.get(self.change) or str(self.change).upper().replace("-", "_")


@dataclass(eq=False)
class Group:
    """Graphs that are taken to show one thing, under the smallest of them."""

    graph: Graph
    comparison: Contrast
    first_seen: float
    """Seconds into the search."""
    shrunk: bool = False

    @property
    def is_worse(self) -> bool:
        change = self.comparison.change
        return change is Change.OTHER_FAILURE or bool(change and change.effect is Effect.WORSE)

    @property
    def is_new(self) -> bool:
        return not (self.comparison.doubt or any(each.is_close for each in self.comparison.cases))

    def save(self, folder: Path) -> Path:
        """The name comes from the content, so no search overwrites what another found."""
        content = self.graph.model().SerializeToString()
        stem = "_".join([*self.graph.operators, hashlib.sha256(content).hexdigest()[:8]]).lower()
        write_whole(folder / f"{stem}.onnx", content)
        return folder / f"{stem}.onnx"

    def holds(self, graph: Graph, comparison: Contrast) -> bool:
        if comparison.kind != self.comparison.kind:
            return False
        has_its_nodes = Counter(self.graph.operators) <= Counter(graph.operators)
        is_known = comparison.cases and not self.is_new
        return bool(is_known) or (has_its_nodes and self.graph.optimiser <= graph.optimiser)


@dataclass
class Differences:
    older: Target
    newer: Target
    origin: Origin
    options: Options
    results: dict[Graph, Contrast]
    groups: list[Group] = field(default_factory=list)

    def absorb_into(self, smaller: Group) -> None:
        """Earlier groups that were not shrunk as far are part of this one."""
        for group in list(self.groups):
            if group is not smaller and smaller.holds(group.graph, group.comparison):
                smaller.first_seen = min(smaller.first_seen, group.first_seen)
                self.groups.remove(group)

    def count(self, group: Group) -> int:
        return sum(group.holds(*result) for result in self.results.items())


@dataclass(frozen=True)
class Pair:
    """Two releases on one SoC, and the cases that may explain what they do."""

    older: Target
    newer: Target
    runner: Runner
    catalog: Catalog
    options: Options

    def search(
        self,
        operators: Sequence[str],
        budget: Budget,
        seed: int,
        announce: Callable[[Group], None] = lambda group: None,
    ) -> Differences:
        trials = Trials(self.compare, budget)
        found = Differences(self.older, self.newer, self.runner.backend.origin, self.options, trials.results)
        strategy = graphs(operators, min(self.older.release.max_opset, self.newer.release.max_opset))
        seeds, barren = random.Random(seed), 0
        with budget.while_it_lasts():
            while barren < BARREN_ROUNDS:
                before, hunt = len(trials.results), _Hunt(trials, found.groups, budget)
                find_and_shrink(strategy, hunt.wants, seeds, ROUND)
                if hunt.group:
                    hunt.group.shrunk = hunt.runs_left > 0
                    found.absorb_into(hunt.group)
                    announce(hunt.group)
                barren = 0 if len(trials.results) > before else barren + 1
        found.groups.sort(key=lambda group: ([*Change].index(group.comparison.change), not group.is_new))
        return found

    def compare(self, graph: Graph) -> Contrast | None:
        """None for a graph whose outputs could not be judged."""
        if not graph.lines:
            return None
        model = graph.model()
        job = Job(model, seeded_inputs(model), replace(self.options, optimiser=graph.optimiser))
        if (reference := _reference(job)) is None:
            return None
        targets = self.older, self.newer
        if self.runner.backend.origin.has_c7x and any(excess_noise(job, each) for each in targets):
            return None
        runs = [run_and_tidy(self.runner, job, target) for target in targets]
        # A node has fallen back only if the other release offloads it. Many run on Arm in both.
        offloaded = frozenset().union(*(run.placement.offloaded for run in runs if run.placement))
        subject = Subject(job, reference, offloaded or None)
        older, newer = map(subject.assess, runs, targets)
        if older.kind is newer.kind is Kind.OK:
            return Contrast(older, newer, None)
        if doubt := doubt_about(job, reference):
            return Contrast(older, newer, Change.NOT_COMPARABLE, doubt=doubt)
        before, after = map(partial(self._explaining, job), targets, runs, (older, newer))
        change = classify(older, newer)[0]
        if change is Change.SAME and before != after:
            change = Change.OTHER_FAILURE
        return Contrast(older, newer, change, before if newer.kind is Kind.OK else after)

    def _explaining(self, job: Job, target: Target, run: Run, outcome: Outcome) -> tuple[Explanation, ...]:
        nodes, config = list(view(job.model).graph), Config(target, job.options)
        failed = FailedModel(nodes, [config], run.log, outcome, self.runner.backend.origin)
        return tuple(failed.explanations(self.catalog))


def two_targets(selection: Selection, backend: Backend) -> tuple[Target, Target]:
    """The older and the newer. On `arm` the SoC makes no difference, so it need not be named."""
    by_soc = {
        target.soc: [each for each in selection.targets if each.soc == target.soc]
        for target in selection.targets
    }
    pairs = [targets for targets in by_soc.values() if len(targets) == 2]
    if not pairs or any(len(targets) > 2 for targets in by_soc.values()):
        raise UserError("Name a case to vary, or two releases for one SoC: --sdk 11_02_12_00,11_02_13_00.")
    if len(pairs) > 1 and backend.origin.has_c7x:
        socs = ", ".join(older.soc.name for older, _ in pairs)
        raise UserError(f"Releases are compared on one SoC. Name it with --soc: {socs}.")
    older, newer = pairs[0]
    if not backend.origin.has_c7x and older.release.runtime == newer.release.runtime:
        raise UserError(
            f"{older.release} and {newer.release} are both built on ONNX Runtime {older.release.runtime}, "
            "so the arm backend cannot tell them apart."
        )
    return older, newer


class _Hunt:
    """One round: wants any graph that no group holds and, from the first on, only graphs like that one."""

    def __init__(self, trials: Trials[Graph, Contrast], groups: list[Group], budget: Budget) -> None:
        self._trials, self._groups, self._budget = trials, groups, budget
        self.group: Group | None = None
        self._last_run = 0
        self._last_shape: tuple[int, ...] = ()

    @property
    def runs_left(self) -> int:
        return self._last_run - len(self._trials.results)

    def wants(self, graph: Graph) -> bool:
        if not (self._trials.has_tried(graph) or self._is_worth_a_run(graph)):
            return False
        seen = self._trials(graph)
        if seen is None or seen.change is None:
            return False
        if any(group.holds(graph, seen) for group in self._groups if group is not self.group):
            return False
        if self.group is None:
            self.group = Group(graph, seen, self._budget.elapsed)
            self._groups.append(self.group)
            allowed = SHRINK_RUNS_IF_WORSE if self.group.is_worse else SHRINK_RUNS
            self._last_run = len(self._trials.results) + allowed
        if seen.kind != self.group.comparison.kind:
            return False
        if graph.size <= self.group.graph.size:
            self.group.graph, self.group.comparison = graph, seen
        return True

    def _is_worth_a_run(self, graph: Graph) -> bool:
        if self.group:
            if self.runs_left <= 0:
                raise Enough
            return graph.size <= self.group.graph.size
        # Hypothesis follows a fresh graph with several near copies, and a run costs ten times a draw.
        if not graph.lines or graph.shape == self._last_shape:
            return False
        self._last_shape = graph.shape
        return True


def _reference(job: Job) -> Frames | None:
    """None unless the graph is valid, and runs to the finite outputs and the shape that it declares."""
    try:
        onnx.checker.check_model(job.model)
        outputs = run_on_cpu(job.model, job.inputs)
    except Exception:  # ONNX Runtime's errors share no base class
        return None
    (declared,) = job.model.graph.output
    shape = tuple(dim.dim_value for dim in declared.type.tensor_type.shape.dim)
    values = np.stack([frame[declared.name] for frame in outputs])
    # A window that holds only padding gives the lowest float, which the standard does not define.
    return outputs if values.shape[1:] == shape and (np.abs(values) < 1e30).all() else None
