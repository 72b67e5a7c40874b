"""Runs trials side by side, and runs them again."""

import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from queue import LifoQueue
from typing import Self

from tidl_regress.backends.base import Backend
from tidl_regress.catalog import Catalog
from tidl_regress.errors import UserError
from tidl_regress.files import cache_home
from tidl_regress.harness.models import ModelOptions, plan_models
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.settings import Settings, choose_flows
from tidl_regress.harness.trials import Trial, plan
from tidl_regress.outcome import Stage
from tidl_regress.results.report import Result
from tidl_regress.sweep.trials import Sweep
from tidl_regress.targets import RELEASES, Selection, Target, select_targets

RERUNS = 2
DEFAULT_JOBS = 4
"""At most, since each compile of a real network takes gigabytes."""

Progress = Callable[[str, int, int], None]
"""Is told what is going on, how much of it is done, and how much there is."""


@dataclass(frozen=True)
class Work:
    """What to run, on whichever releases."""

    catalog: Catalog
    models: Sequence[Path] = ()
    model_options: ModelOptions = field(default_factory=ModelOptions)
    flows: Sequence[str] = ()
    use_cache: bool = True
    jobs: int | None = None
    progress: Progress = lambda *_: None
    sweep: Sweep | None = None

    def trials(self, backend: Backend, selection: Selection) -> list[Trial]:
        """No release is evidence for another here, so no trial runs another's job."""
        flows = choose_flows(self.flows, backend)
        models = plan_models(self.models, self.model_options, selection, flows)
        of_sweep = self.sweep.trials(backend, selection, flows) if self.sweep else []
        of_cases = plan(self.catalog, selection, flows)
        return [replace(trial, previous=None) for trial in (*of_cases, *models, *of_sweep)]


class RunnerPool:
    """A backend for each job, as a worker takes one stage at a time. Threads only wait for the workers."""

    def __init__(self, settings: Settings, work: Work) -> None:
        self._work = work
        self.backend, self.selection = settings.resolve()
        # A board takes one case at a time, and predictions are made in this very process.
        alone = self.backend.last_stage is Stage.BOARD or self.backend.origin.is_prediction
        self.jobs = 1 if alone else work.jobs or min(DEFAULT_JOBS, os.cpu_count() or 1)
        self._backends = [*(settings.resolve()[0] for _ in range(self.jobs - 1)), self.backend]
        self._idle: LifoQueue[Backend] = LifoQueue()
        for backend in self._backends:
            self._idle.put(backend)
        self._runners: dict[tuple[Backend, int], Runner] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for backend in self._backends:
            backend.close()

    def run(self, trials: Sequence[Trial], doing: str) -> list[Result]:
        """In the order of `trials`."""
        return self._spread(trials, doing, attempt=0, jobs=self.jobs)

    def run_again(self, trials: Sequence[Trial], doing: str, *, alone: bool = False) -> list[Result]:
        """Each of them several times, past the cache. `alone` keeps other runs from slowing them."""
        attempts = range(1, RERUNS + 1) if not self.backend.origin.is_prediction else ()
        return [
            result
            for attempt in attempts
            for result in self._spread(
                [trial.by_itself() for trial in trials],
                f"{doing}, {attempt} of {RERUNS}",
                attempt,
                1 if alone else self.jobs,
            )
        ]

    def _spread(self, trials: Sequence[Trial], doing: str, attempt: int, jobs: int) -> list[Result]:
        # A case's variants share twins, and on Arm its SoCs share every run, so they stay with one runner.
        batches: dict[tuple[str, str], dict[int, Trial]] = defaultdict(dict)
        for index, trial in enumerate(trials):
            batches[trial.group, trial.target.release.id][index] = trial
        results: dict[int, Result] = {}
        run_batch = partial(self._run_batch, attempt)
        self._work.progress(doing, 0, len(trials))
        # Unlike an executor, this pool does not wait for a compile to end after Ctrl-C.
        with ThreadPool(jobs) as pool:
            for finished in (pool.imap_unordered if jobs > 1 else map)(run_batch, batches.values()):
                results |= finished
                self._work.progress(doing, len(results), len(trials))
        return [results[index] for index in range(len(trials))]

    def _run_batch(self, attempt: int, batch: dict[int, Trial]) -> dict[int, Result]:
        backend = self._idle.get()
        try:
            runner = self._runner(backend, attempt)
            return {index: trial.result(runner) for index, trial in batch.items()}
        finally:
            self._idle.put(backend)

    def _runner(self, backend: Backend, attempt: int) -> Runner:
        if (backend, attempt) not in self._runners:
            # Reruns are stored apart: a lucky one in the cache would hide a flaky failure from the next call.
            self._runners[backend, attempt] = (
                Runner(backend, use_cache=False, store=cache_home() / "reruns")
                if attempt
                else Runner(backend, use_cache=self._work.use_cache)
            )
        return self._runners[backend, attempt]


def targets_of(typed: str, settings: Settings, selection: Selection) -> dict[str, Target]:
    """Of a selection of several releases, the targets that one typed name stands for, by SoC."""
    known = {**RELEASES, **{release.id: release for release in selection.releases}}
    own = select_targets([typed], settings.socs, known).targets
    return {target.soc.name: target for target in own if target in selection.targets}


def chosen_cases(catalog: Catalog, names: Sequence[str], has_models: bool) -> Catalog:
    """Those named by id, alias or folder. `cases` is all of them, and so is no name with no model."""
    if "cases" in names or not (names or has_models):
        return catalog
    if model := next((name for name in names if name.endswith(".onnx")), None):
        raise UserError(f"Give a model of your own as --model {model}.")
    cases = {case.id: case for case in (catalog.find(Path(name).name) for name in names)}
    return Catalog(cases, replaced=[case for case in catalog.replaced if case in cases])
