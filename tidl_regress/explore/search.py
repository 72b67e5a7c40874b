"""What both searches share: a budget, a memory of what was tried, and Hypothesis set to leave no trace."""

import contextlib
import math
import random
import shutil
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Generic, TypeVar

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir
from hypothesis.errors import NoSuchExample
from hypothesis.strategies import SearchStrategy

from tidl_regress.backends.base import Backend, Run
from tidl_regress.errors import BrokenInstall, Unavailable, UserError
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.settings import time_limit
from tidl_regress.job import Job
from tidl_regress.targets import Target

Example = TypeVar("Example", bound=Hashable)
Found = TypeVar("Found")


class Spent(BaseException):
    """The budget is used up. Hypothesis would take an ordinary exception for a finding, and shrink it."""


@dataclass
class Budget:
    models: int
    """For each search. Invalid models and repeats are free."""
    seconds: float | None = None
    """For all the searches together. A run that has begun is finished."""
    progress: Callable[[int], None] = lambda used: None
    interrupted: bool = False
    _start: float = field(default_factory=time.monotonic)

    def __post_init__(self) -> None:
        if self.models < 1:
            raise UserError(f"--budget takes a number of models above 0, not {self.models}.")
        time_limit(self.seconds, "--max-seconds")

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def is_over(self) -> bool:
        return self.interrupted or self.elapsed > (self.seconds or math.inf)

    @contextlib.contextmanager
    def while_it_lasts(self) -> Iterator[None]:
        """Ctrl-C ends a search as the budget does, and what was found is kept."""
        try:
            yield
        except Spent:
            pass
        except KeyboardInterrupt:
            self.interrupted = True


class Trials(Generic[Example, Found]):
    """Runs each example once. `run` gives None for an invalid one."""

    def __init__(self, run: Callable[[Example], Found | None], budget: Budget) -> None:
        self._run, self._budget = run, budget
        self.results: dict[Example, Found] = {}
        self.invalid: set[Example] = set()

    def __call__(self, example: Example) -> Found | None:
        if not self.has_tried(example):
            if len(self.results) >= self._budget.models or self._budget.is_over:
                raise Spent
            if (result := self._run(example)) is None:
                self.invalid.add(example)
            else:
                self.results[example] = result
                self._budget.progress(len(self.results))
        return self.results.get(example)

    def has_tried(self, example: Example) -> bool:
        return example in self.results or example in self.invalid


@contextlib.contextmanager
def temporary_runner(backend: Backend) -> Iterator[Runner]:
    """Random models stay out of the cache of the pinned runs."""
    store, is_needed = Path(tempfile.mkdtemp(prefix="tidl_explore_")), False
    try:
        with Runner(backend, store=store) as runner:
            yield runner
    except BrokenInstall as error:
        is_needed = error.logs is not None
        raise
    except Unavailable as error:
        raise UserError(str(error)) from None
    finally:
        if not is_needed:
            shutil.rmtree(store, ignore_errors=True)


def run_and_tidy(runner: Runner, job: Job, target: Target) -> Run:
    """A thousand compiles' artifacts would fill the disk."""
    finished = runner.run(job, target)
    if finished.folder:
        shutil.rmtree(finished.folder, ignore_errors=True)
    return finished.run


def find_and_shrink(
    examples: SearchStrategy[Example], wanted: Callable[[Example], bool], seeds: random.Random, tries: int
) -> None:
    """`wanted` keeps what it learns, so that nothing is lost when the budget ends in mid-search."""

    def guarded(example: Example) -> bool:
        try:
            return wanted(example)
        except Exception as error:
            raise _Stopped from error

    settings = hypothesis.settings(
        max_examples=tries,
        database=None,
        deadline=None,
        derandomize=False,
        phases=[hypothesis.Phase.generate, hypothesis.Phase.shrink],
        verbosity=hypothesis.Verbosity.quiet,
    )
    # Even with no database, Hypothesis keeps caches under the current folder.
    with tempfile.TemporaryDirectory() as home:
        set_hypothesis_home_dir(home)
        try:
            hypothesis.find(examples, guarded, settings=settings, random=seeds)
        except NoSuchExample:
            pass
        except _Stopped as stopped:
            raise stopped.__cause__ or stopped from None
        finally:
            set_hypothesis_home_dir(None)


class _Stopped(BaseException):
    """Carries an error, such as a broken install, past Hypothesis."""
