"""Scans and fixes as lines for a terminal. The caller makes each line printable."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.status import status
from tidl_regress.scan.arm import nameless, on_arm
from tidl_regress.scan.remedies import (
    CALIBRATION,
    as_python,
    is_advised,
    lines_to_paste,
    longer_calibration,
    rewrite_of,
)
from tidl_regress.scan.result import Confirmation, Finding, Fix, Level, Scan
from tidl_regress.text import columns, counted, some

NO_FINDINGS = "No known issue matches."
WIDTH = 110
FEW = 4
"""How many names a folded list shows."""


def scan_lines(scan: Scan, *, unfold: bool = False) -> Iterator[str]:
    yield f"{scan.model} on {scan.config.target}, {settings_of(scan)}"
    yield _verdict(scan)
    yield from _details(scan, unfold)


def table_lines(scans: Sequence[Scan]) -> Iterator[str]:
    """One model on several targets."""
    yield f"{scans[0].model}, {settings_of(scans[0])}"
    for text in dict.fromkeys(warning for scan in scans for warning in scan.warnings):
        targets = [str(scan.config.target) for scan in scans if text in scan.warnings]
        yield f"Warning{'' if len(targets) == len(scans) else ' for ' + ', '.join(targets)}: {text}"
    cases = list(dict.fromkeys(found.case for scan in scans for found in scan.findings))
    rows = [
        ["", *(scan.config.release.id for scan in scans)],
        ["", *(scan.config.soc.name for scan in scans)],
        *([_name(case), *(_cell(scan, case) for scan in scans)] for case in cases),
        ["predicted nodes on Arm", *(str(len(scan.prediction.placement.arm)) for scan in scans)],
        ["predicted subgraphs", *(str(len(scan.prediction.placement.subgraphs)) for scan in scans)],
        ["predicted compile errors", *(str(len(scan.compile_errors) + bool(scan.refusal)) for scan in scans)],
    ]
    yield ""
    yield from columns(rows)
    yield ""
    yield from (f"Too little offload on {s.config.target}: {why}." for s in scans for why in s.shortfalls)
    if all(map(_is_clear, scans)):
        yield NO_FINDINGS
    else:
        carried = "Inferred evidence is carried from another release or SoC. " * bool(cases)
        yield f"{carried}Scan one target for the details."


def fix_lines(fix: Fix) -> Iterator[str]:
    before, after = fix.before, fix.after
    yield f"{before.model} on {before.config.target}, {settings_of(before)}"
    yield ""
    for change in fix.changes:
        lead = f"{change.case}: " if change.case else ""
        yield f"{lead}{change.summary}{'' if change.exact else ' This changes the numbers.'}"
        if change.nodes:
            yield f"  nodes: {_some(change.nodes, unfold=False)}"
    by_operator = {on_arm(operator) for group in after.arm for operator in group.nodes.values()}
    if not fix.changes:
        yield "Nothing was rewritten."
    yield from (
        f"{case}: not rewritten: {reason}." for case, reason in fix.left.items() if case not in by_operator
    )
    yield ""
    yield f"Wrote {fix.output}."
    is_exact = all(change.exact for change in fix.changes)
    verdict = "matches the original to within rounding" if is_exact else "compared with the original"
    yield f"  observed on this CPU: {verdict} (worst error {fix.error:.1g})"
    yield f"  predicted offload: {_counts(before)} -> {_counts(after)}"
    yield f"  counted MACs: {' -> '.join('not known' if n is None else f'{n:,}' for n in fix.macs)}"
    yield from ("", f"Scanned again, {fix.output}:", _verdict(after))
    yield from _details(after, unfold=False, left=fix.left)
    yield from (*_options(fix), "", *_runs(fix))


def settings_of(scan: Scan) -> str:
    options = scan.config.options
    return f"{options.bits} bits, {options.flow} flow, optimiser {'on' if options.optimiser else 'off'}"


def _findings(scan: Scan, unfold: bool, offers_fix: bool = True) -> Iterator[str]:
    shown = scan.matches if unfold else scan.findings
    folded = [found for found in shown if found.level is not Level.LIKELY and not unfold]
    for finding in shown[: len(shown) - len(folded)]:
        yield from _in_full(finding, unfold, offers_fix)
    for finding in folded:
        yield f"{_heading(finding)} ({counted(len(finding.nodes), 'node')}; {finding.evidence})"
    if scan.ignored:
        yield f"Ignored on request: {', '.join(found.case.id for found in scan.ignored)}."
    if not unfold and (folded or scan.remote):
        more = ["the possible findings in full"] if folded else []
        more += (
            [f"{counted(len(scan.remote), 'case')} with evidence too remote to count"] if scan.remote else []
        )
        yield f"`scan --all` shows {', and '.join(more)}."


def _in_full(finding: Finding, unfold: bool, offers_fix: bool) -> Iterator[str]:
    facts = {
        "evidence": f"{finding.symptom}, {finding.evidence}",
        "doubts": "; ".join(finding.doubts),
        "way out": " ".join(
            re.sub(r"```.*?```", "", finding.case.sections["What to do"], flags=re.S).split()
        ),
    }
    if offers_fix and (rewrite := rewrite_of(finding.case)):
        facts["`fix`"] = rewrite.summary + ("" if rewrite.exact else " That needs --inexact.")
    yield _heading(finding)
    yield f"  {'nodes:':10}{_some(finding.nodes, unfold)}"
    for name, text in facts.items():
        lead = f"  {name + ':':10}"
        yield from textwrap.wrap(text, WIDTH, initial_indent=lead, subsequent_indent=" " * len(lead))


def _verdict(scan: Scan) -> str:
    """How much is offloaded, and what is likely wrong."""
    likely = [
        f.case.id for f in scan.findings if f.level is Level.LIKELY and f.symptom is not Symptom.FALLBACK
    ]
    possible = sum(found.level is Level.POSSIBLE for found in scan.findings)
    words = [f"Predicted offload: {_counts(scan)}."]
    if scan.refusal or scan.compile_errors:
        words.append("The compile is predicted to fail.")
    if likely:
        words.append(f"Likely to go wrong: {some(likely, FEW)}.")
    if possible:
        words.append(f"{counted(possible, 'possible issue')}.")
    if scan.shortfalls:
        words.append(f"Too little offload: {'; '.join(scan.shortfalls)}.")
    return " ".join(words + [NO_FINDINGS] * _is_clear(scan))


def _is_clear(scan: Scan) -> bool:
    return not (scan.findings or scan.blocked) and bool(scan.prediction.placement.subgraphs)


def _details(scan: Scan, unfold: bool, left: Mapping[str, str] | None = None) -> Iterator[str]:
    """After `fix`, `left` takes the place of the offer to run it."""
    yield from (f"Warning: {warning}" for warning in scan.warnings)
    assumed = [f"assumed: {assumption}" for assumption in scan.prediction.assumed]
    findings = _findings(scan, unfold, offers_fix=left is None)
    for part in (_errors(scan, unfold), findings, _on_arm(scan, unfold, left), assumed):
        if lines := list(part):
            yield from ("", *lines)


def _on_arm(scan: Scan, unfold: bool, left: Mapping[str, str] | None) -> Iterator[str]:
    for group in scan.arm:
        operators = sorted({*group.nodes.values()})
        what = (
            f"{len(group.nodes):,} {operators[0]}"
            if len(operators) == 1
            else counted(len(group.nodes), "node")
        )
        yield f"predicted on Arm: {what}: {group.reason}"
        kinds = f" ({_some(operators, unfold)})" if len(operators) > 1 else ""
        yield f"  {'nodes:':10}{_some([*group.nodes], unfold)}{kinds}"
        why = (left or {}).get(on_arm(operators[0])) if "`fix`" in group.way_out else None
        yield f"  {'left:':10}{why}" if why else f"  {'way out:':10}{group.way_out}"


def _errors(scan: Scan, unfold: bool) -> Iterator[str]:
    nodes = defaultdict(list)
    for node, message in scan.compile_errors.items():
        nodes[nameless(message, node)].append(node)
    for message, names in nodes.items():
        yield from (f"predicted compile error: {message}", f"  {'nodes:':10}{_some(names, unfold)}")
        for found in scan.findings:
            if (
                found.case.header.workaround
                and {*names} <= {*found.nodes}
                and found.symptom is Symptom.COMPILE_ERROR
            ):
                yield from (
                    f"  {'way out:':10}{line}" for line in lines_to_paste(scan).get(found.case.id, ())
                )


def _options(fix: Fix) -> Iterator[str]:
    after, is_needed = fix.after, bool(fix.rerun and fix.rerun.is_right)
    advised = {CALIBRATION, *(found.case.id for found in after.findings if is_advised(found, after))}
    others = "advised, and needed in the run below" if is_needed else "only if it shows"
    lines = [
        f"{line}  # {case}: {'advised' if case in advised else others}"
        for case, to_paste in lines_to_paste(after).items()
        for line in to_paste
    ]
    if fix.run and fix.run.is_loss:
        lines += [f"{line}  # or more: {others}" for line in as_python(longer_calibration(after.config))]
    if lines:
        yield from ("", "Ways out that are options, to paste where the model is compiled:", *lines)
    if scan := fix.rerun.predicted if fix.rerun and is_needed else fix.advised:
        yield f"With the advised ones: {_verdict(scan)}"


def _runs(fix: Fix) -> Iterator[str]:
    if not fix.run:
        yield "Not compiled or run with TIDL, so the result is only predicted."
    elif fix.rerun and fix.rerun.is_right:
        yield from _run(fix.rerun, "Compiled and run, with all the options above")
        yield f"  a first run, without those marked as needed: {fix.run.outcome}"
    else:
        yield from _run(fix.run, "Compiled and run" + ", with the advised options above" * bool(fix.advised))
        if fix.rerun:
            yield f"  with all the options above: {fix.rerun.outcome or ' '.join(fix.rerun.notes)}"


def _run(run: Confirmation, lead: str) -> Iterator[str]:
    if not (run.origin and run.outcome):
        yield f"The tools could not run it: {' '.join(run.notes)}"
        return
    yield f"{lead}; {run.origin.words}: {run.outcome}"
    if placed := run.outcome.placement:
        is_same = placed.offloaded == run.predicted.prediction.placement.offloaded
        counts = f"{counted(len(placed.subgraphs), 'subgraph')}, {counted(len(placed.arm), 'node')} on Arm"
        yield f"  offload: {counts}, {'as' if is_same else 'not as'} predicted"
    yield from (f"  {note}" for note in run.notes)
    if run.outcome.kind.is_over_the_limit:
        yield "  `diagnose` finds the layers at fault, and the options that would help."


def _counts(scan: Scan) -> str:
    placement = scan.prediction.placement
    offloaded = len(placement.offloaded)
    total = counted(offloaded + len(placement.arm), "node")
    return f"{offloaded} of {total} in {counted(len(placement.subgraphs), 'subgraph')}"


def _cell(scan: Scan, case: Case) -> str:
    found = next((found for found in scan.matches if found.case is case), None)
    if found:
        return f"{found.level} ({found.basis}{', inferred' if found.inferred else ''})"
    here = status(case, scan.config.target, scan.config.options.flow, scan.config.bits)
    return here.label if here.state in {State.WORKS, State.NOT_OFFLOADED} else "-"


def _heading(finding: Finding) -> str:
    return f"{finding.level} {finding.case.header.kind} {_name(finding.case)}: {finding.case.title}"


def _name(case: Case) -> str:
    return f"{case.id} [{', '.join(case.header.aliases)}]" if case.header.aliases else case.id


def _some(names: Sequence[str], unfold: bool) -> str:
    return some(names, None if unfold else FEW)
