"""The state that every pass shares: the smallest failing sketch, and what has been asked of the check."""

import copy
import hashlib
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from tidl_regress.reduce.disguise import Disguise
from tidl_regress.reduce.failure import Passes
from tidl_regress.reduce.sketch import Candidate, Invalid, Sketch, stated_shapes

Check = Callable[[Candidate], object]
"""Returns something false for a pass, and otherwise the failure. Equal values are the same failure."""

Option = TypeVar("Option")

MOST_ENDS = 31
"""With more inputs or outputs than this, TIDL cannot compile a model."""


class OutOfChecks(Exception):
    """The budget allows no further check."""


@dataclass(frozen=True)
class CheckBudget:
    checks: float = math.inf
    seconds: float = math.inf
    tries: int = 1
    """How often a candidate must pass before it is believed."""


UNLIMITED = CheckBudget()


@dataclass(frozen=True)
class Attempt:
    """One check, as it is reported to whoever watches."""

    number: int
    doing: str
    toy: Candidate
    answer: object
    same: bool


class Search:
    def __init__(
        self,
        original: Candidate,
        check: Check,
        budget: CheckBudget,
        watch: Callable[[Attempt], None],
        *,
        sees_inputs: bool,
        checks: int = 0,
    ) -> None:
        """`checks` have been spent already."""
        self.best = Sketch.of(original.model, original.inputs)
        self.shapes = stated_shapes(original.model)
        self.disguise = Disguise.none()
        self.budget, self.doing, self.checks = budget, "the original", checks
        self.ever_differed = False
        self.convinces: Callable[[Candidate, object], bool] = lambda toy, answer: True
        """What is asked of a toy besides the same failure."""
        self._most_ends = max(MOST_ENDS, self.best.ends) if sees_inputs else math.inf
        self._check, self._watch, self._began = check, watch, time.monotonic()
        self._sees_inputs, self._repeats = sees_inputs, 0
        self._answers: dict[bytes, object] = {}
        self.failure: object = None
        self.failure = self.ask(original)
        if not self.failure:
            raise Passes("The model passes, so there is no failure to keep.")
        self.toy, self.answer = original, self.failure
        """The best sketch exactly as it was checked, and what the check said of it."""

    def attempt(self, make: Callable[..., Sketch], *arguments: object) -> bool:
        """Keeps what `make` returns if that fails as the original did. An invalid one costs no check."""
        try:
            return self.offer(make(*arguments), self.disguise)
        except Invalid:
            return False

    def offer(self, sketch: Sketch, disguise: Disguise) -> bool:
        if not self.takes(sketch):
            raise Invalid
        toy = disguise.toy(sketch)
        answer = self.ask(toy)
        if is_kept := answer == self.failure and self.convinces(toy, answer):
            self.best, self.disguise, self.toy, self.answer = sketch, disguise, toy, answer
        return is_kept

    def takes(self, sketch: Sketch) -> bool:
        return sketch.ends <= self._most_ends

    def first_failing(self, options: Sequence[Option], make: Callable[[Option], Sketch]) -> int:
        """Bisects options that run from small to large. Returns the index kept, or the length for none."""
        low, high = 0, len(options)
        while low < high:
            middle = (low + high) // 2
            low, high = (low, middle) if self.attempt(make, options[middle]) else (middle + 1, high)
        return high

    def ask(self, toy: Candidate) -> object:
        """The check's answer. It is asked about no toy twice, unless the budget has several tries."""
        if self._sees_inputs and any(
            x.dtype == object for x in (*toy.inputs[0].values(), *toy.reference[0].values())
        ):
            raise Invalid  # a backend takes and compares only numbers
        digest = hashlib.sha256(toy.model.SerializeToString(deterministic=True))
        for data in (data for frame in toy.inputs if self._sees_inputs for data in frame.values()):
            digest.update(data.tobytes())
        if digest.digest() not in self._answers:
            answers = (self._run_check(toy, again=again > 0) for again in range(self.budget.tries))
            self._answers[digest.digest()] = next(filter(None, answers), None)
        return self._answers[digest.digest()]

    def fails_again(self) -> bool:
        return self._run_check(self.toy, again=True) == self.failure

    def _run_check(self, toy: Candidate, *, again: bool) -> object:
        if self.checks >= self.budget.checks:
            raise OutOfChecks("the budget of checks ran out")
        if self.failure and time.monotonic() - self._began >= self.budget.seconds:
            raise OutOfChecks("the time ran out")
        if again:
            # Other bytes, so that no cache behind the check can answer for it.
            toy = replace(toy, model=copy.deepcopy(toy.model))
            self._repeats += 1
            toy.model.model_version = self._repeats
        self.checks += 1
        answer = self._check(toy)
        same = bool(answer) and (not self.failure or answer == self.failure)
        self.ever_differed |= not same
        self._watch(Attempt(self.checks, self.doing, toy, answer, same))
        return answer
