"""Scans and fixes as lines for a terminal. The caller makes each line printable."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.status import status
from tidl_regress.scan.draft import rewrite_of
from tidl_regress.scan.remedies import lines_to_paste
from tidl_regress.scan.repair import Fix
from tidl_regress.scan.result import Finding, Level, Scan
from tidl_regress.text import columns, counted, some

NO_FINDINGS = "No known issue matches."
WIDTH = 110
FEW = 4
"""How many names a folded list shows."""


def scan_lines(scan: Scan, *, unfold: bool = False) -> Iterator[str]:
    yield f"{scan.model} on {scan.config.target}, {_settings(scan)}"
    yield from (f"Warning: {warning}" for warning in scan.warnings)
    yield ""
    yield from _findings(scan, unfold)
    yield ""
    yield from _offload(scan, unfold)


def table_lines(scans: Sequence[Scan]) -> Iterator[str]:
    """One model on several targets."""
    yield f"{scans[0].model}, {_settings(scans[0])}"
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
    yield (
        "Inferred evidence is carried from another release or SoC. Scan one target for the details."
        if cases
        else NO_FINDINGS
    )


def fix_lines(fix: Fix) -> Iterator[str]:
    before, after = fix.before, fix.after
    yield f"{before.model} on {before.config.target}, {_settings(before)}"
    yield ""
    for change in fix.changes:
        lead = f"{change.case}: " if change.case else ""
        yield f"{lead}{change.summary}{'' if change.exact else ' This changes the numbers.'}"
        if change.nodes:
            yield f"  nodes: {_some(change.nodes, unfold=False)}"
    if not fix.changes:
        yield "Nothing was rewritten."
    yield from (f"{case}: not rewritten: {reason}." for case, reason in fix.left.items())
    yield ""
    yield f"Wrote {fix.output}."
    is_exact = all(change.exact for change in fix.changes)
    verdict = "matches the original to within rounding" if is_exact else "compared with the original"
    yield f"  observed on this CPU: {verdict} (worst error {fix.error:.1g})"
    yield f"  predicted offload: {_counts(before)} -> {_counts(after)}"
    yield f"  counted MACs: {' -> '.join('not known' if n is None else f'{n:,}' for n in fix.macs)}"
    if any(change.case for change in fix.changes):
        yield "  No rewrite has been confirmed on TI's tools."
    yield from ("", f"Scanned again, {fix.output}:")
    yield from (f"Warning: {warning}" for warning in after.warnings)
    yield from _findings(after, unfold=False, offers_fix=False)
    yield from _errors(after, unfold=False)
    if to_paste := lines_to_paste(after):
        yield from ("", "Ways out that are options, to paste where the model is compiled:")
        for case, lines in to_paste.items():
            yield from (f"{line}  # {case}" for line in lines)


def _settings(scan: Scan) -> str:
    options = scan.config.options
    return f"{options.bits} bits, {options.flow} flow, optimiser {'on' if options.optimiser else 'off'}"


def _findings(scan: Scan, unfold: bool, offers_fix: bool = True) -> Iterator[str]:
    shown = scan.matches if unfold else scan.findings
    folded = [found for found in shown if found.level is not Level.LIKELY and not unfold]
    if not scan.findings:
        yield NO_FINDINGS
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


def _offload(scan: Scan, unfold: bool) -> Iterator[str]:
    yield f"Predicted offload: {_counts(scan)}."
    for reason, nodes in _by_message(scan.prediction.reasons).items():
        yield from (f"  predicted on Arm: {reason}", f"    {_some(nodes, unfold)}")
    yield from _errors(scan, unfold)
    yield from (f"  assumed: {assumption}" for assumption in scan.prediction.assumed)


def _errors(scan: Scan, unfold: bool) -> Iterator[str]:
    for message, nodes in _by_message(scan.compile_errors).items():
        yield from (f"  predicted compile error: {message}", f"    {_some(nodes, unfold)}")


def _by_message(messages: Mapping[str, str]) -> dict[str, list[str]]:
    nodes = defaultdict(list)
    for node, message in messages.items():
        nodes[message].append(node)
    return nodes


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
