"""A triage as lines for a terminal, and as JSON."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from tidl_regress.outcome import Basis, Flow
from tidl_regress.text import some
from tidl_regress.triage import Facts, Match, Refusal, Triage

_MOST_NAMES = 3


def as_json(name: str, result: Triage) -> dict[str, Any]:
    content = asdict(result)
    content["matches"] = [{**match, "basis": Basis.REPORTED} for match in content["matches"]]
    content["facts"] = {key: fact for key, fact in content["facts"].items() if fact not in (None, ())}
    return {"log": name, **content}


def as_lines(name: str, result: Triage) -> Iterator[str]:
    blocks = {
        "The log says": [*_facts(result.facts)],
        "Known issues, as others reported them (tidl-regress cases ID gives the cause and the sources)": [
            *_matches(result.matches)
        ],
        "Other lines that report a failure"
        if result.matches
        else "Lines that report a failure": result.failures,
        "Harmless": [text for each in result.harmless for text in (f"> {each.line}", f"  {each.why}")],
        "What to try next": [f"- {step}" for step in result.next_steps],
    }
    found = {0: "no known issue matches", 1: "1 known issue matches"}
    yield f"{name}: {found.get(len(result.matches), f'{len(result.matches)} known issues match')}"
    for heading, lines in blocks.items():
        if lines:
            yield from ("", heading, *(f"  {line}".rstrip() for line in lines))


def _facts(facts: Facts) -> Iterator[str]:
    if facts.release:
        yield f"Release:    {facts.release}, from {facts.release_from}"
    if facts.stage:
        yield f"Reached:    {facts.stage}"
    if facts.offloaded is not None:
        yield f"Offloaded:  {facts.offloaded} of {facts.total} nodes"
    if facts.subgraphs is not None:
        yield f"Subgraphs:  {facts.subgraphs}"
    for number, line in enumerate(_refusals(facts.refused)):
        yield f"{'' if number else 'Refused:':12}{line}"


def _refusals(refused: Sequence[Refusal]) -> Iterator[str]:
    alike: dict[tuple[str | None, str], list[Refusal]] = defaultdict(list)
    for refusal in refused:
        alike[refusal.operator, refusal.reason].append(refusal)
    for (operator, reason), group in alike.items():
        names = [refusal.node for refusal in group if refusal.node]
        shown = some(names, _MOST_NAMES)
        count = sum(refusal.count for refusal in group)
        yield f"{count} x {operator or 'node'}{f' ({shown})' if shown else ''}: {reason}"


def _matches(matches: Sequence[Match]) -> Iterator[str]:
    by_line: dict[str, list[Match]] = defaultdict(list)
    for match in matches:
        by_line[match.line].append(match)
    for line, group in by_line.items():
        yield from ("", f"> {line}")
        if len(group) > 1:
            yield f"  This fits {len(group)} cases."
        for match in group:
            labels = [match.kind, *match.aliases]
            labels += [] if Flow.ONNXRT in match.flows else [f"{', '.join(match.flows)} only"]
            labels += ["matched by its tracker id"] if match.by == "tracker id" else []
            yield f"  {match.case}: {match.title} ({'; '.join(labels)})"
            yield from (f"    {text}" for text in match.way_out.splitlines() if text and text[:3] != "```")
