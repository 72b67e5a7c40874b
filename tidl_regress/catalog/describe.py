"""Cases as lines for a terminal. The caller makes each line printable."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.header import Report
from tidl_regress.catalog.query import Matches, Statuses
from tidl_regress.targets import Target
from tidl_regress.text import columns

if TYPE_CHECKING:
    from tidl_regress.catalog.upgrade import Upgrade


def unlisted(found: Matches) -> Iterator[str]:
    if found.possible:
        yield f"Not listed: {found.possible} more that may apply there; --possible lists them."
    if found.others:
        yield f"Not listed: {found.others} more that work there, or of which nothing is known there."


def listing(listed: Mapping[Case, Statuses]) -> Iterator[str]:
    for case, line in zip(listed, columns([(c.id, c.header.kind, c.title) for c in listed]), strict=True):
        yield line + (f" ({', '.join(case.header.aliases)})" if case.header.aliases else "")
        yield from (f"    {line}" for line in _status_lines(listed[case]))
    toys = [case.header.toy for case in listed]
    yield (
        f"Cases: {len(listed)}. Toys built from a source: {toys.count('sourced')}. "
        f"Guessed toys: {toys.count('guess')}. No toy: {toys.count(None)}."
    )


def comparison(upgrade: "Upgrade", *, possible: bool) -> Iterator[str]:
    """The changes, each kind apart. The rest is counted, unless it is `possible` and asked for."""
    before, after = upgrade.before.release, upgrade.after.release
    yield f"From {before} to {after}, on {upgrade.after.soc}"
    if before.runtime != after.runtime:
        yield f"ONNX Runtime goes from {before.runtime} to {after.runtime}."
    for shift, cases in upgrade.cases.items():
        if shift.is_change or (possible and shift != "on-neither"):
            yield from ("", f"{shift.heading} ({len(cases)}). {shift.meaning if cases else ''}".rstrip())
            for case, (old, new) in cases.items():
                yield from (f"  {case.id}: {case.title}", f"      {old.label} -> {new.label}")
            if operators := upgrade.operators.get(shift):
                yield f"  Whole operators (predicted): {', '.join(operators)}"
    yield ""
    yield ". ".join(f"{shift.heading}: {len(cases)}" for shift, cases in upgrade.cases.items()) + "."
    if not possible:
        yield "--possible also lists those that are on both, or unknown on both."
    yield "More defects can mean more testing. `tidl-regress scan --sdk A,B` compares your own model."


def page(case: Case, statuses: Statuses) -> Iterator[str]:
    header = case.header
    facts: dict[str, Sequence[str]] = {
        "Tracker ids": header.aliases,
        "Kind": [f"{header.kind} ({header.component})"],
        "Symptom": [str(case.failure)],
        "Operators": header.operators,
        "Flows": header.flows,
        "Toy": [{"sourced": "built from a source", "guess": "a guess", None: "none"}[header.toy]],
        "Trigger": [header.trigger or "none"],
        "Related": header.related,
    }
    blocks = {
        "Status": _status_lines(statuses),
        **{heading: text.splitlines() for heading, text in case.sections.items()},
        "In the log": [" ... ".join(signature.fragments) for signature in header.signatures],
        "Reported": [line for report in header.reports for line in _report_lines(report)],
        "Stored observations, of today's toy or an earlier one": [
            f"{seen.sdk}/{seen.soc}, {seen.flow}, {seen.variant} {'twin' if seen.twin else 'toy'}: "
            f"{seen.outcome} ({seen.backend.words}, {seen.day})"
            for seen in case.observations
        ],
        "Inferred, and stated by no source": header.inferred,
    }
    yield f"{case.id}: {case.title}"
    yield from (f"  {name + ':':13}{', '.join(values)}" for name, values in facts.items() if values)
    for heading, lines in blocks.items():
        if lines:
            yield from ("", heading, *(f"  {line}".rstrip() for line in lines))


def _status_lines(statuses: Statuses) -> list[str]:
    """One line for the SoCs and flows of a release that share a status."""
    flows: dict[tuple[Target, str], list[str]] = defaultdict(list)
    for (target, flow), status in statuses.items():
        flows[target, str(status)].append(flow)
    socs: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (target, text), names in flows.items():
        socs[target.release.id, ", ".join(names), text].append(target.soc.name)
    return [
        f"{release} on {', '.join(names)} ({via}): {text}" for (release, via, text), names in socs.items()
    ]


def _report_lines(report: Report) -> Iterator[str]:
    releases = ", ".join(report.releases) + (f" through {report.through}" if report.through else "")
    scope = [
        releases or report.version or "no release named",
        ", ".join(report.socs) or "no SoC named",
        ", ".join(report.flows),
        ", ".join(f"{bits} bits" for bits in report.bits),
        ", ".join(f"variant {name}" for name in report.variants),
        f"inferred: {', '.join(report.inferred)}" if report.inferred else "",
    ]
    yield f"{report.says}{', says the maker' if report.vendor else ''}: {'; '.join(filter(None, scope))}"
    conflict = report.conflict and f"Conflict with the offload rules: {report.conflict}"
    for text in filter(None, (report.source, report.url, report.note, conflict)):
        yield from (f"  {line}" for line in text.splitlines())
