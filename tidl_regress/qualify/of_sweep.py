"""The sweep's part in a comparison of two releases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from tidl_regress.qualify.comparison import Comparison
from tidl_regress.results.changes import Change, Effect, state
from tidl_regress.results.report import Swept
from tidl_regress.sweep.packs import HEALTHY
from tidl_regress.sweep.summary import by_cause, operator_table

OPERATORS = "The sweep's models by operator, baseline -> candidate"


def causes(comparisons: Iterable[Comparison]) -> list[tuple[str, list[Comparison]]]:
    """Of those that changed or failed, by the candidate's failure or, for what got better, the baseline's."""
    alike: dict[tuple[Change, str], list[tuple[Swept, Comparison]]] = defaultdict(list)
    for each in comparisons:
        outcome = each.candidate.outcome if each.candidate else None
        if (
            each.sweep
            and each.basis
            and outcome
            and (each.change is not Change.SAME or outcome.kind not in HEALTHY)
        ):
            ending = "" if outcome.kind in HEALTHY else state(outcome)
            alike[each.change, ending].append((each.sweep[each.effect is not Effect.BETTER], each))
    return [group for rows in alike.values() for group in by_cause(rows).items()]


def operators(comparisons: Sequence[Comparison], *, only_changes: bool = False) -> list[list[str]]:
    """A table with its heading, of the models that ran on both sides. Empty if it has no row."""
    sides = [
        [
            # The same failure counts under the same piece on both sides.
            (each.sweep[1 if each.change is Change.SAME else index], seen.outcome)
            for each in comparisons
            if each.sweep and each.basis and (seen := (each.baseline, each.candidate)[index]) and seen.outcome
        ]
        for index in range(2)
    ]
    return operator_table(sides, only_changes=only_changes)
