"""Pairs each result of the baseline with the candidate's, however often either was run."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, product
from typing import NamedTuple

from tidl_regress.outcome import Basis, Flow, Kind, Origin, Outcome, Stage
from tidl_regress.results.changes import Change, Effect, classify, is_slower, state
from tidl_regress.results.report import Result, Seen, Swept
from tidl_regress.results.verdict import Verdict
from tidl_regress.stored import Record


class Slot(NamedTuple):
    """What two results must share to be compared."""

    is_case: bool
    case: str
    variant: str
    flow: Flow
    soc: str
    backend: Origin
    last_stage: Stage

    @classmethod
    def of(cls, result: Result) -> "Slot":
        return cls._make(getattr(result, name) for name in cls._fields)


@dataclass
class Attempts:
    """One side's results for a slot."""

    first: list[Result] = field(default_factory=list)
    """Several, where saved reports overlap."""
    again: list[Result] = field(default_factory=list)

    @property
    def every(self) -> list[Result]:
        return [*self.first, *self.again]

    @property
    def ran(self) -> list[Result]:
        """What a model did in a pack gives way to what it did alone."""
        ran = [each for each in self.every if each.outcome and each.verdict is not Verdict.INCONCLUSIVE]
        return [each for each in ran if not (each.sweep and each.sweep.packed)] or ran

    @property
    def outcomes(self) -> list[Outcome]:
        return [each.outcome for each in self.ran if each.outcome]

    @property
    def wavers(self) -> bool:
        return any(classify(*pair)[0] is not Change.SAME for pair in combinations(self.outcomes, 2))

    @property
    def twins(self) -> "Attempts":
        def twin(result: Result) -> Result:
            return result.model_copy(update=dict(result.twin or Seen()))

        return Attempts([*map(twin, self.first)], [*map(twin, self.again)])


class Comparison(Record):
    case: str
    is_case: bool
    variant: str
    flow: Flow
    soc: str
    backend: Origin
    last_stage: Stage
    twin: bool
    row: str
    title: str
    change: Change
    effect: Effect
    detail: str
    basis: Basis | None
    """None unless both sides ran the same job."""
    runs: tuple[int, int]
    """How many results there are of the baseline, and of the candidate."""
    baseline: Seen | None
    candidate: Seen | None
    sweep: tuple[Swept, Swept] | None = None
    """For a model of the sweep: of the baseline, and of the candidate."""

    @property
    def is_users_model(self) -> bool:
        return not (self.is_case or self.sweep)

    @property
    def slot(self) -> Slot:
        return Slot._make(getattr(self, name) for name in Slot._fields)


def by_slot(first: Iterable[Result], again: Iterable[Result] = ()) -> dict[Slot, Attempts]:
    slots: dict[Slot, Attempts] = defaultdict(Attempts)
    for result in first:
        slots[Slot.of(result)].first.append(result)
    for result in again:
        slots[Slot.of(result)].again.append(result)
    return dict(slots)


def compare_all(baseline: dict[Slot, Attempts], candidate: dict[Slot, Attempts]) -> Iterator[Comparison]:
    for slot in sorted(baseline.keys() | candidate.keys()):
        before, after = baseline.get(slot, Attempts()), candidate.get(slot, Attempts())
        yield _comparison(before, after, twin=False)
        if slot.is_case and (before.ran or after.ran):
            yield _comparison(before.twins, after.twins, twin=True)


def _comparison(before: Attempts, after: Attempts, twin: bool) -> Comparison:
    sample, ran = (after.every or before.every)[0], [*before.ran, *after.ran]
    basis, effect = None, None
    if not (before.ran and after.ran):
        change, detail = _one_sided(before, after)
    elif len({result.digest for result in ran}) > 1 or not ran[0].digest:
        change = Change.NOT_COMPARABLE
        detail = "the model, its inputs or its options are not the same in every run; run both sides again"
    else:
        observed = all(result.basis is Basis.OBSERVED and not result.backend.is_prediction for result in ran)
        basis = Basis.OBSERVED if observed else Basis.PREDICTED
        change, effect, detail = _two_sided(before, after)
    return Comparison(
        **Slot.of(sample)._asdict(),
        twin=twin,
        row=f"{sample.row} (twin)" if twin else sample.row,
        title=sample.title,
        change=change,
        effect=effect or change.effect,
        detail=detail,
        basis=basis,
        runs=(len(before.ran), len(after.ran)),
        baseline=_seen(before.ran),
        candidate=_seen(after.ran),
        sweep=(_swept(before, sample.sweep), _swept(after, sample.sweep)) if sample.sweep else None,
    )


def _two_sided(before: Attempts, after: Attempts) -> tuple[Change, Effect, str]:
    """A change stands only if it holds between every run of one side and every run of the other."""
    found = [classify(*pair) for pair in product(before.outcomes, after.outcomes)]
    effects = {change.effect for change, _ in found}
    change, detail = found[0]
    if len({change for change, _ in found}) > 1 and effects != {Effect.WORSE}:
        may_be_worse = effects & {Effect.WORSE, Effect.UNCLEAR}
        detail = f"baseline: {history(before)}; candidate: {history(after)}"
        return Change.FLAKY, Effect.UNCLEAR if may_be_worse else Effect.NONE, detail
    if change in {Change.SAME, Change.MORE_ACCURATE}:
        change, detail = _in_compile_time(before, after) or (change, detail)
    return change, change.effect, detail


def _in_compile_time(before: Attempts, after: Attempts) -> tuple[Change, str] | None:
    """A first timing only raises the question: it may be cached, or from a busy or another machine."""
    old, new = before.ran[0].compile_seconds, after.ran[0].compile_seconds
    if not is_slower(old, new):
        return None
    olds, news = (
        [result.compile_seconds for result in side.again if result.compile_seconds is not None]
        for side in (before, after)
    )
    if not (olds and news):
        why = "not timed side by side, so the machine or its load may be the cause"
        return Change.PERHAPS_SLOWER, f"{old:.1f} s -> {new:.1f} s; {why}"
    if is_slower(max(olds), min(news)):
        return Change.SLOWER, f"at most {max(olds):.1f} s -> at least {min(news):.1f} s, timed in turn"
    return None


def _one_sided(before: Attempts, after: Attempts) -> tuple[Change, str]:
    if before.ran:
        return Change.NOT_COMPARABLE, f"the baseline has a result and the candidate has none{_why(after)}"
    if not after.ran:
        for role, side in (("candidate", after), ("baseline", before)):
            if side.every and not _cannot_run(side):
                return Change.NOT_COMPARABLE, f"the {role} has no result{_why(side)}"
        return Change.NOT_RUN, (after.every or before.every)[0].reason
    if before.every and _cannot_run(before):
        return Change.NO_BASELINE, f"{history(after)}; {before.every[0].reason}"
    # Nothing could have been better than right outputs with no node on Arm.
    if not before.every and all(
        each.kind is Kind.OK and not (each.placement and each.placement.arm) for each in after.outcomes
    ):
        return Change.NO_BASELINE, "right, and missing from the baseline's results"
    return Change.NOT_COMPARABLE, f"the candidate has a result and the baseline has none{_why(before)}"


def _cannot_run(side: Attempts) -> bool:
    """As with a case that has no toy, and unlike one that a wedged board kept from running."""
    return all(result.verdict is Verdict.NOT_RUN and not result.cut_short for result in side.every)


def _why(side: Attempts) -> str:
    idle = [result for result in side.every if result.verdict in {Verdict.NOT_RUN, Verdict.INCONCLUSIVE}]
    return f" ({idle[0].verdict}: {idle[0].reason})" if idle else ""


def history(side: Attempts) -> str:
    """What each run ended in, with as much as it takes to tell them apart."""
    words = [state(outcome) for outcome in side.outcomes]
    if side.wavers and len(set(words)) == 1:
        words = [
            str(outcome) + (f" with {len(outcome.placement.arm)} on Arm" if outcome.placement else "")
            for outcome in side.outcomes
        ]
    return ", ".join(
        word + (" (from the cache)" if result.cached else "")
        for word, result in zip(words, side.ran, strict=True)
    )


def _swept(side: Attempts, other: Swept) -> Swept:
    return (side.ran[0].sweep if side.ran else None) or Swept(nodes=other.nodes)


def _seen(ran: Sequence[Result]) -> Seen | None:
    return Seen(**{name: getattr(ran[0], name) for name in Seen.model_fields}) if ran else None
