"""Thousands of results as a few lines: one for each cause, and one for each operator."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from tidl_regress.outcome import Kind, Outcome
from tidl_regress.results.changes import state
from tidl_regress.results.report import Result, Swept
from tidl_regress.results.verdict import Verdict
from tidl_regress.sweep.packs import HEALTHY
from tidl_regress.sweep.trials import OUT_OF_TIME
from tidl_regress.text import columns, counted, some

Row = TypeVar("Row")
Side = Iterable[tuple[Swept, Outcome]]

FATES = ("right", "on Arm", "inexact", "failing")


def by_cause(rows: Iterable[tuple[Swept, Row]]) -> dict[str, list[Row]]:
    """Under a case's name or a piece's operators, the smallest model first.

    What only drifted or moved has no piece. It joins a smaller model, all of whose operators it has.
    """
    groups: dict[str, list[Row]] = defaultdict(list)
    smallest: dict[str, set[str]] = {}
    for swept, row in sorted(rows, key=lambda each: len(each[0].nodes)):
        operators = [*swept.nodes.values()]
        name = f"known as {swept.known_as}" if swept.known_as else " > ".join(swept.piece)
        if not name:
            own = f"models with {', '.join(dict.fromkeys(operators))}"
            name = next((name for name, needed in smallest.items() if needed <= {*operators}), own)
            smallest.setdefault(name, {*operators})
        groups[name].append(row)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def operator_table(sides: Sequence[Side], *, only_changes: bool = False) -> list[list[str]]:
    """How many models with each operator met each fate. Sides are joined by arrows where they differ."""
    counts = [Counter(fate for each in side for fate in _fates(*each)) for side in sides]
    rows = [
        [operator, *(_cell([side[operator, fate] for side in counts]) for fate in FATES)]
        for operator in sorted({operator for side in counts for operator, _ in side})
    ]
    rows = [row for row in rows if not only_changes or "->" in "".join(row)]
    return [["operator", *FATES], *rows] if rows else []


def _cell(numbers: Sequence[int]) -> str:
    return " -> ".join(map(str, numbers if len({*numbers}) > 1 else numbers[:1]))


def _fates(swept: Swept, outcome: Outcome) -> Iterator[tuple[str, str]]:
    """A failure is not held against the operators that its piece does without."""
    on_arm = {swept.nodes.get(name) for name in outcome.placement.arm} if outcome.placement else set()
    for operator in set(swept.piece or swept.nodes.values()):
        if outcome.kind not in HEALTHY:
            yield operator, "failing"
        elif operator in on_arm or outcome.kind is Kind.FALLBACK:
            yield operator, "on Arm"
        else:
            yield operator, "right" if outcome.kind is Kind.OK else "inexact"


def sweep_sections(results: Sequence[Result]) -> Iterator[tuple[str, list[str]]]:
    """Headed lines for a terminal, for each target."""
    targets: dict[str, list[Result]] = defaultdict(list)
    for result in sorted(results, key=lambda each: (each.sdk, each.soc, each.case)):
        if result.sweep:
            targets[f"{result.sdk}/{result.soc}, {result.backend.label}"].append(result)
    for target, own in targets.items():
        ran = [(each.sweep, each.outcome) for each in own if each.sweep and each.outcome]
        if ran:
            yield f"sweep: models by operator on {target}", columns(operator_table([ran]))
        lines = [
            *cause_lines(own),
            f"{counted(len(ran), 'model')} ran, {sum(s.packed for s, _ in ran):,} in packs.",
        ]
        if late := sum(each.reason == OUT_OF_TIME for each in own):
            lines.append(f"This is a slice: {OUT_OF_TIME} with {counted(late, 'model')} to go.")
        lines += {f"{each.verdict}: {each.reason}" for each in own if each.verdict is Verdict.INCONCLUSIVE}
        yield f"sweep: causes on {target}", lines


def cause_lines(results: Iterable[Result]) -> Iterator[str]:
    """What fails the run comes last, where it stays in view."""
    alike: dict[tuple[bool, Verdict, str], list[tuple[Swept, Result]]] = defaultdict(list)
    for each in results:
        if each.sweep and each.outcome and each.verdict not in {Verdict.PASS, Verdict.PREDICTED}:
            alike[each.fails, each.verdict, state(each.outcome)].append((each.sweep, each))
    for (fails, verdict, ending), rows in sorted(alike.items()):
        for cause, group in by_cause(rows).items():
            first = group[0]
            yield f"{verdict}: {cause}: {ending}, in {some([each.case for each in group], 3)}"
            if leads := sorted({name for each in group if each.sweep for name in each.sweep.resembles}):
                yield f"    it resembles {', '.join(leads)}"
            if fails:
                yield f"    {first.case}: {first.reason}"
            if fails and first.sweep and first.sweep.command:
                yield f"    {first.sweep.command}"
