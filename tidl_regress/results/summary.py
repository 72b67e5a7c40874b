"""A run's results in words for a terminal."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

from tidl_regress.outcome import Kind, Origin, Outcome
from tidl_regress.results.changes import Change, classify
from tidl_regress.results.report import Result, RunReport
from tidl_regress.results.verdict import BETTER_THAN_KNOWN, Verdict
from tidl_regress.text import columns, shortened

MOST_ROWS = 40
MOST_ISSUES = 4
WIDTH = 110

_CELLS = {
    Verdict.PASS: "pass",
    Verdict.KNOWN: "known",
    Verdict.NOT_REPRODUCED: "NO-REPRO",
    Verdict.MOVED_TO_ARM: "TO-ARM",
    Verdict.INCONCLUSIVE: "ERROR",
    Verdict.NOT_RUN: "-",
}
_PREDICTIONS = {Kind.FALLBACK: "Arm", Kind.COMPILE_ERROR: "error", Kind.ACCURACY_LOSS: "inexact"}


def summary(
    report: RunReport, backend: Origin, releases: Sequence[str], *, verbose: bool = False
) -> Iterator[tuple[str, list[str]]]:
    """Headed sections. `releases` gives their order. Unless `verbose`, long lists are cut short."""
    own = [result for result in report.results if not result.sweep]  # the sweep has sections of its own
    results = sorted(own, key=lambda result: (result.row, releases.index(result.sdk), result.soc))
    matrix = "predicted, by case and target" if backend.is_prediction else "verdicts"
    sections = {
        matrix: _matrix(results, releases, verbose),
        "known issues that apply": _known_issues(results, verbose),
        "changes between releases": _changes(results) if len(releases) > 1 and own else [],
        "notes": [*report.notes, *_notes(results)],
        "what to do next": _next_steps(report.results[-1])
        if backend.is_prediction and report.results
        else [],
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


def _matrix(results: Sequence[Result], releases: Sequence[str], verbose: bool) -> Iterator[str]:
    cells: dict[str, dict[tuple[str, str], str]] = defaultdict(dict)
    for result in results:
        cells[result.row][result.sdk, result.soc] = _cell(result)
    ran = {row: found for row, found in cells.items() if set(found.values()) != {"-"}}
    # In a long table, rows with nothing to tell make way for those that have.
    shown = {
        row: found
        for row, found in ran.items()
        if verbose
        or len(ran) <= MOST_ROWS
        or set(found.values()) - {"-", "ok", "pass", *_PREDICTIONS.values()}
    }
    targets = sorted(
        {(result.sdk, result.soc) for result in results}, key=lambda t: (releases.index(t[0]), t[1])
    )
    # A release is named once, over the first of its SoCs.
    firsts = dict(reversed(targets))
    table = [["", *(sdk * (firsts[sdk] == soc) for sdk, soc in targets)], ["", *(soc for _, soc in targets)]]
    table += [[row, *(found.get(target, "") for target in targets)] for row, found in shown.items()]
    yield from columns(table) if shown else ()
    is_prediction = any(result.backend.is_prediction for result in results)
    folded = {
        "predicted as expected" if is_prediction else "right wherever they ran": len(ran) - len(shown),
        "not run anywhere": len(cells) - len(ran),
    }
    if counts := ", ".join(f"{count} {why}" for why, count in folded.items() if count):
        yield f"Not shown: {counts}. -v and -rs list them."


def _known_issues(results: Sequence[Result], verbose: bool) -> Iterator[str]:
    """Less those that this very run found to be gone."""
    standing = [
        result for result in results if result.known_issue and result.verdict not in BETTER_THAN_KNOWN
    ]
    direct: dict[str, list[Result]] = defaultdict(list)
    for result in standing:
        if result.known_issue == "on this target":
            direct[result.case].append(result)
    inferred = {result.case: result.title for result in standing if result.case not in direct}
    if verbose or len(direct) + len(inferred) <= MOST_ISSUES:
        for case, found in direct.items():
            yield f"{case}: {found[0].title}"
            for known in dict.fromkeys(result.known for result in found):
                yield f"    {known}: {_where([result for result in found if result.known == known])}"
        yield from (f"{case}: {title} (inferred)" for case, title in inferred.items())
    else:
        yield f"{len(direct) + len(inferred)} cases, of which {len(inferred)} are inferred."
        if direct:
            yield "These were reported for this target, or seen on it with TI's tools or a source build:"
        titles = [f"{case}: {found[0].title}"[:WIDTH] for case, found in direct.items()]
        yield from (f"  {line}" for line in shortened(titles, MOST_ISSUES))
    if standing:
        yield "Others may apply, or are unknown here. `tidl-regress cases CASE` shows one, with its way out."


def _next_steps(example: Result) -> Iterator[str]:
    release, soc = example.sdk, example.soc
    program = "uv run tidl-regress" if "UV" in os.environ else "tidl-regress"
    steps = {
        "List the known issues:": f"cases --sdk {release} --soc {soc} --possible",
        "Check your model:": f"scan model.onnx --sdk {release} --soc {soc}",
        "For real results:": f"tools install {release} --soc {soc}",
    }
    yield from columns([(why, f"{program} {command}") for why, command in steps.items()])
    yield "Name your own chip after --soc. Without TI's tools, --backend arm runs ONNX Runtime's own cases."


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
