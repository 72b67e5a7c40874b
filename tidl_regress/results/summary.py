"""A run's results in words for a terminal."""

import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tidl_regress.outcome import Kind, Origin, Outcome
from tidl_regress.results.changes import Change, classify
from tidl_regress.results.report import NO_TOY, Result, RunReport
from tidl_regress.results.verdict import BETTER_THAN_KNOWN, Verdict
from tidl_regress.text import columns

MOST_ROWS = 40
WIDTH = 110

_CELLS = {
    Verdict.PASS: "pass",
    Verdict.KNOWN: "known",
    Verdict.NOT_REPRODUCED: "NO-REPRO",
    Verdict.MOVED_TO_ARM: "TO-ARM",
    Verdict.INCONCLUSIVE: "ERROR",
    Verdict.NOT_RUN: "-",
}
_PREDICTIONS = {Kind.FALLBACK: "Arm", Kind.COMPILE_ERROR: "error"}
_FOR_REAL_RESULTS = (
    "For real results: `tidl-regress tools install RELEASE --soc SOC`, or set TIDL_TOOLS_PATH and",
    "--tools-python; then run this again. `--backend arm` runs ONNX Runtime's own cases without them.",
)


def summary(report: RunReport, backend: Origin, releases: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Headed sections. `releases` gives their order."""
    own = [result for result in report.results if not result.sweep]  # the sweep has sections of its own
    results = sorted(own, key=lambda result: (result.row, releases.index(result.sdk), result.soc))
    sections = {
        "predicted, by case and target" if backend.is_prediction else "verdicts": _matrix(results, releases),
        "known issues that apply": _known_issues(results),
        "changes between releases": _changes(results) if len(releases) > 1 and own else [],
        "notes": [*report.notes, *_notes(results)],
        "totals": _totals(report, backend),
    }
    return ((heading, listed) for heading, lines in sections.items() if (listed := list(lines)))


def _cell(result: Result) -> str:
    kind = result.outcome.kind if result.outcome else Kind.OK
    if result.verdict is Verdict.PREDICTED:
        return _PREDICTIONS.get(kind, kind)
    return (
        "limit"
        if result.verdict is Verdict.PASS and kind is not Kind.OK
        else _CELLS.get(result.verdict, result.verdict)
    )


def _matrix(results: Sequence[Result], releases: Sequence[str]) -> Iterator[str]:
    cells: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for result in results:
        cells[result.row][result.sdk, result.soc] = _cell(result)
    ran = {row: found for row, found in cells.items() if set(found.values()) != {"-"}}
    # In a long table, rows with nothing to tell make way for those that have.
    shown = {
        row: found
        for row, found in ran.items()
        if len(ran) <= MOST_ROWS or set(found.values()) - {"-", "ok", "pass"}
    }
    targets = sorted(
        {(result.sdk, result.soc) for result in results}, key=lambda t: (releases.index(t[0]), t[1])
    )
    # A release is named once, over the first of its SoCs.
    firsts = dict(reversed(targets))
    table = [["", *(sdk * (firsts[sdk] == soc) for sdk, soc in targets)], ["", *(soc for _, soc in targets)]]
    table += [[row, *(found.get(target, "") for target in targets)] for row, found in shown.items()]
    yield from columns(table) if shown else ()
    folded = {
        "right wherever they ran": len(ran) - len(shown),
        "not run anywhere (-rs says why)": len(cells) - len(ran),
    }
    yield from (f"Not shown: {count} {why}." for why, count in folded.items() if count)


def _known_issues(results: Sequence[Result]) -> Iterator[str]:
    """Less those that this very run found to be gone."""
    standing = [
        result for result in results if result.known_issue and result.verdict not in BETTER_THAN_KNOWN
    ]
    direct: dict[str, list[Result]] = defaultdict(list)
    for result in standing:
        if result.known_issue == "on this target":
            direct[result.case].append(result)
    for case, found in direct.items():
        yield f"{case}: {found[0].title}"
        for known in dict.fromkeys(result.known for result in found):
            yield f"    {known}: {_where([result for result in found if result.known == known])}"
    inferred = {result.case: result.reason != NO_TOY for result in standing if result.case not in direct}
    if with_toy := [case for case, has_toy in inferred.items() if has_toy]:
        lead = "Inferred, from earlier releases or from reports that do not name this target: "
        yield from textwrap.wrap(lead + ", ".join(with_toy), WIDTH, subsequent_indent="    ")
    if len(inferred) > len(with_toy):
        yield f"Also inferred: {len(inferred) - len(with_toy)} with no toy, such as set-up problems."
    if standing:
        yield "`tidl-regress cases CASE` shows one, with its evidence and the way out."


def _changes(results: Sequence[Result]) -> Iterator[str]:
    histories: dict[tuple[str, str], list[tuple[Result, Outcome]]] = defaultdict(list)
    for result in results:
        if result.outcome:
            histories[result.row, result.soc].append((result, result.outcome))
    socs: dict[str, list[str]] = defaultdict(list)
    for (row, soc), history in histories.items():
        for (before, old), (after, new) in pairwise(history):
            if (change := classify(old, new)[0]) is not Change.SAME:
                step = f"{old.kind} on {before.sdk} -> {new.kind} on {after.sdk}"
                socs[f"{row}: {step} ({after.backend.label}), {change}"].append(soc)
    yield from [f"{change}: {', '.join(where)}" for change, where in socs.items()] or [
        "None in what ran on both."
    ]


def _notes(results: Sequence[Result]) -> Iterator[str]:
    rows: dict[str, dict[str, None]] = defaultdict(dict)
    for result in results:
        for note in (*result.notes, *(result.twin.notes if result.twin else ())):
            rows[note][result.row] = None
        if result.verdict is Verdict.INCONCLUSIVE or result.cut_short:
            rows[f"{result.verdict}: {result.reason}"][result.row] = None
    for note, found in rows.items():
        yield f"{note} [{', '.join(found) if len(found) <= 3 else f'{len(found)} cases'}]"


def _totals(report: RunReport, backend: Origin) -> Iterator[str]:
    counts = Counter(result.verdict for result in report.results)
    yield ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts[verdict]) or "No results."
    cached = sum(result.cached for result in report.results)
    yield f"TIDL runs: {report.tidl_runs}" + (
        f"; {cached} results from the cache (--no-cache)" if cached else ""
    )
    if not report.complete:
        yield "The run stopped early, so these results are incomplete."
    if not any(result.outcome for result in report.results):
        yield "Nothing ran."
        return
    yield backend.scope
    yield from _FOR_REAL_RESULTS if backend.is_prediction else ()


def _where(results: Sequence[Result]) -> str:
    socs: dict[str, set[str]] = defaultdict(set)
    for result in results:
        socs[result.sdk].add(result.soc)
    return "; ".join(f"{release} on {', '.join(sorted(found))}" for release, found in socs.items())


def explain(result: Result, repeat: str) -> Iterator[str]:
    """A failure, with all that is needed to act on it."""
    yield f"{result.verdict}: {result.row} on {result.sdk}/{result.soc}: {result.title}"
    yield f"  expected:  {result.known}"
    yield f"  seen:      {result.reason}"
    for name, seen in (("toy", result), ("twin", result.twin)):
        if seen and seen.outcome and (name == "toy" or seen.outcome.kind is not Kind.OK):
            if seen.outcome.kind.is_over_the_limit:
                yield f"  limit:     {seen.outcome.limit:g}"
            yield from (f"  {name + ' log:':<11}{line[:300]}" for line in seen.log_lines)
            yield from (f"  note:      {note}" for note in seen.notes)
            if seen.artifacts:
                yield f"  artifacts: {seen.artifacts} ({name}{', from the cache' if seen.cached else ''})"
    yield f"  repeat:    {repeat}"
    if result.is_case and not result.backend.is_prediction:
        yield "  To accept it: add --report run.json, then `tidl-regress record run.json`."
