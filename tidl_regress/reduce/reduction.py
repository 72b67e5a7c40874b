"""The whole search, from a failing model to a small and private one."""

import math
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial

from tidl_regress.compare import LIMITS, NOISE_MARGIN
from tidl_regress.errors import BrokenInstall, Unavailable, UserError
from tidl_regress.graphs import parse
from tidl_regress.graphs.cpu import seeded_inputs
from tidl_regress.reduce.disguise import Disguise, Names, Values
from tidl_regress.reduce.failure import FailedCheck, Passes
from tidl_regress.reduce.one_of_each import named_and_around, try_kinds, try_suspects
from tidl_regress.reduce.passes import remove_nodes
from tidl_regress.reduce.search import UNLIMITED, Attempt, Check, CheckBudget, OutOfChecks, Search
from tidl_regress.reduce.sizes import shrink_sizes
from tidl_regress.reduce.sketch import Candidate, Invalid, Sketch, finish, key
from tidl_regress.reduce.twin import Twin, find_twin

REPEATS = 3
INTERRUPTED = "interrupted"
PLAIN_ERROR = 2 * LIMITS[8]
"""Over the limit at any bit width, so that nobody takes it for rounding."""

Causes = Callable[[Candidate, object], frozenset[str]]
"""The known cases that explain a toy's failure."""


@dataclass(frozen=True)
class Reduction:
    toy: Candidate
    disguise: Disguise
    """The most private one under which it fails."""
    answer: object
    """What the check said of this very toy. None if it was stopped before it could say."""
    checks: int
    stopped: str | None
    """Why the search did not reach its end."""
    twin: Twin | None = None
    repeats: tuple[bool, ...] = ()
    """Whether it failed again, each time that it was asked."""

    @property
    def wavers(self) -> bool:
        return not all(self.repeats)


def reduce_model(
    original: Candidate,
    check: Check,
    budget: CheckBudget = UNLIMITED,
    *,
    sees_inputs: bool = True,
    start: Collection[str] = (),
    causes: Causes = lambda toy, answer: frozenset(),
    watch: Callable[[Attempt], None] = lambda step: None,
    warn: Callable[[str], None] = lambda line: None,
) -> Reduction:
    """Whatever stops it after the first check, it returns the best that it has.

    `start` names the nodes to try first.
    """
    if unknown := set(start).difference(node.name or key(node) for node in original.model.graph.node):
        raise UserError(f"--start: the model has no node {min(unknown)!r}.")
    search = _begun(
        original, start, partial(Search, check=check, budget=budget, watch=watch, sees_inputs=sees_inputs)
    )
    stops: list[str] = []

    @contextmanager
    def stage(doing: str, allowed: CheckBudget) -> Iterator[None]:
        search.doing, search.budget = doing, allowed
        try:
            yield
        except KeyboardInterrupt:
            stops.insert(0, INTERRUPTED)
        except (OutOfChecks, Unavailable, BrokenInstall) as error:
            stops.append(str(error))

    # A result that cannot be shared is no use, so the last checks of a budget are kept for the disguise.
    with stage("one of each kind", replace(budget, checks=budget.checks - min(6, 1 + budget.checks / 8))):
        if start:
            try_suspects(search, start)
        try_kinds(search)
        if search.toy is original and len(original.model.graph.node) > 2:
            _insist_that_it_still_fails(search)
        remove_nodes(search)
    if INTERRUPTED in stops:
        warn("Interrupted. Checking a private copy of the best so far; Ctrl-C again writes it unchecked.")
    refuted: list[Disguise] = []
    with stage("making it private", replace(budget, seconds=math.inf)):
        _disguise(search, refuted, causes)
    if not (refuted or search.disguise.is_private):
        return Reduction(*_unchecked(search), None, search.checks, stops[0])

    twin, repeats = None, []
    if not stops:
        with stage("shrinking", budget):
            shrink_sizes(search)
            search.doing = "repeating"
            for _ in range(REPEATS):
                repeats += [search.fails_again()]
            search.doing = "looking for a twin"
            twin = find_twin(search) if search.disguise.is_private else None
            _insist_that_it_can_pass(search)
    if not search.disguise.is_private:
        with stage("looking for a twin", replace(budget, checks=0) if stops else budget):
            twin = _private_twin(search)
    stopped = next(iter(stops), None)
    return Reduction(search.toy, search.disguise, search.answer, search.checks, stopped, twin, tuple(repeats))


def _begun(original: Candidate, start: Collection[str], begin: Callable[..., Search]) -> Search:
    """The rest of a model can hide the error of a faulty layer, so the nodes to start from may fail alone."""
    try:
        return begin(original)
    except Passes:
        sketch = Sketch.of(original.model, original.inputs)
        for spent, keys in enumerate(named_and_around(sketch, start) if start else (), 1):
            with suppress(Invalid, Passes):
                return begin(Disguise.none().toy(sketch.only(keys)), checks=spent)
        raise


def _disguise(search: Search, refuted: list[Disguise], causes: Causes) -> None:
    """Hides all that it can. Where that cures the failure, it learns whether names or values matter."""

    def fails_under(disguise: Disguise) -> bool:
        with suppress(Invalid):
            if search.offer(search.best, disguise):
                return True
        refuted.append(disguise)
        return False

    # New numbers can all but cure a defect, as a divisor near 1 does. A faint toy is the last private resort.
    for demand in (_as_plain_as(search.toy, search.answer, causes), search.convinces):
        search.convinces = demand
        if fails_under(Disguise()) or fails_under(Disguise(values=Values.SIMILAR)):
            return
    names = next((level for level in Names if fails_under(Disguise(level, Values.REAL))), Names.REAL)
    any(fails_under(Disguise(names, level)) for level in Values)


def _as_plain_as(real: Candidate, failure: object, causes: Causes) -> Callable[[Candidate, object], bool]:
    """Asks for the same known causes, and for an error far above the limit if the real one is."""

    def error(answer: object) -> float:
        return (isinstance(answer, FailedCheck) and answer.outcome and answer.outcome.error) or math.inf

    known = causes(real, failure)
    limit = (isinstance(failure, FailedCheck) and failure.outcome and failure.outcome.limit) or 0
    least = min(error(failure) / NOISE_MARGIN, max(PLAIN_ERROR, NOISE_MARGIN * limit))
    return lambda toy, answer: error(answer) >= least and known <= causes(toy, answer)


def _private_twin(search: Search) -> Twin | None:
    """Where the failure needs something private, the nearest model that passes is the one without it."""
    with suppress(Invalid):
        toy = Disguise().toy(search.best)
        if not search.ask(toy):
            return Twin(toy, "new names and random numbers")
    return None


def _unchecked(search: Search) -> tuple[Candidate, Disguise]:
    for disguise in (Disguise(), Disguise(values=Values.SIMILAR)):
        with suppress(Invalid):
            return disguise.toy(search.best), disguise
    raise UserError("The search was stopped, and the best model so far does not run with random weights.")


def _insist_that_it_still_fails(search: Search) -> None:
    """Before the general passes spend hours on a failure that happened once."""
    search.doing = "the original again"
    if not any(search.fails_again() for _ in range(search.budget.tries)):
        raise UserError(
            "The check wavers: the model failed at first, and the same model now does not. "
            f"With --tries {5 * search.budget.tries}, a model has to pass that many times."
        )


def _insist_that_it_can_pass(search: Search) -> None:
    """A mistyped script fails on every model, and would reduce any of them to its first node."""
    if search.ever_differed:
        return
    op = "Abs" if any(node.op_type == "Relu" for node in search.best.nodes) else "Relu"
    model = parse(f"unrelated (float[1,3,8,8] x0) => (y0) {{ y0 = {op}(x0) }}")
    search.doing = "an unrelated model"
    answer = search.ask(finish(model, seeded_inputs(model, count=search.best.frame_count)))
    if answer == search.failure:
        said = f": {answer.last_line}" if isinstance(answer, FailedCheck) and not answer.outcome else ""
        raise UserError(
            f"Even a lone {op} fails in this way, so the model is not the cause ({answer}{said})."
        )
