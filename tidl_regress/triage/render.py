"""A triage as lines for a terminal, and as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import groupby
from typing import Any

from tidl_regress.outcome import Basis, Flow
from tidl_regress.text import counted, some
from tidl_regress.triage import Facts, Match, Refusal, Remark, RuledOut, Triage
from tidl_regress.triage.index import Role

_MOST_NAMES = 3


def as_json(name: str, result: Triage) -> dict[str, Any]:
    content = asdict(result)
    content["matches"] = [{**match, "basis": Basis.REPORTED} for match in content["matches"]]
    content["facts"] = {key: fact for key, fact in content["facts"].items() if fact not in (None, ())}
    return {"log": name, **content}


def as_lines(name: str, result: Triage) -> Iterator[str]:
    def of(*roles: Role) -> list[str]:
        return [*_matches([match for match in result.matches if match.role in roles])]

    blocks = {
        "The log says": [*_facts(result.facts), *result.notes],
        "What went wrong": of("cause"),
        "What followed": of("consequence"),
        "Other lines that report a failure"
        if of("cause")
        else "Lines that report a failure": result.failures,
        "Warnings that spoil the result": [*of("warning"), *_remarks(result.warnings)],
        "Left on Arm": of("fallback"),
        "Ruled out": [*_ruled_out(result.ruled_out)],
        "Harmless": [*_remarks(result.harmless)],
        "What to try next": [f"- {step}" for step in result.next_steps],
    }
    yield f"{name}: {_tally(result)}"
    for heading, lines in blocks.items():
        if lines:
            yield from ("", heading, *(f"  {line}".rstrip() for line in lines[not lines[0] :]))
    if result.matches:
        yield from (
            "",
            "Each is as others reported it. `tidl-regress cases ID` gives the cause and the sources.",
        )


def _tally(result: Triage) -> str:
    levels = Counter(match.level for match in result.matches)
    found = " and ".join(f"{levels[level]} {level}" for level in ("likely", "possible") if levels[level])
    said = f"{found} known issue{'s' * (len(result.matches) > 1)}" if found else "no known issue matches"
    return said + (f", {counted(len(result.warnings), 'warning')}" if result.warnings else "")


def _ruled_out(cases: Sequence[RuledOut]) -> Iterator[str]:
    for why in dict.fromkeys(each.why for each in cases):
        yield f"{some([each.case for each in cases if each.why == why], _MOST_NAMES)}: {why}"


def _remarks(remarks: Sequence[Remark]) -> Iterator[str]:
    for remark in remarks:
        yield from (f"> {remark.line}", f"  {remark.why}")


def _facts(facts: Facts) -> Iterator[str]:
    if facts.release:
        yield f"Release:    {facts.release}, from {facts.release_from}"
    if facts.soc:
        yield f"SoC:        {facts.soc}"
    if facts.stage:
        yield f"Reached:    {facts.stage}"
    if facts.offloaded is not None:
        yield f"Offloaded:  {facts.offloaded} of {facts.total} nodes"
    if facts.subgraphs is not None:
        yield f"Subgraphs:  {facts.subgraphs}"
    for number, line in enumerate(refusal_lines(facts.refused)):
        yield f"{'' if number else 'Refused:':12}{line}"


def refusal_lines(refused: Sequence[Refusal]) -> Iterator[str]:
    alike: dict[tuple[str | None, str], list[Refusal]] = defaultdict(list)
    for refusal in refused:
        alike[refusal.operator, refusal.reason].append(refusal)
    for (operator, reason), group in alike.items():
        names = [refusal.node for refusal in group if refusal.node]
        shown = some(names, _MOST_NAMES)
        count = sum(refusal.count for refusal in group)
        yield f"{count} x {operator or 'node'}{f' ({shown})' if shown else ''}: {reason}"


def _matches(matches: Sequence[Match]) -> Iterator[str]:
    for _, alike in groupby(matches, key=lambda match: {match.case, *match.alternatives}):
        group = [*alike]
        yield ""
        yield from (f"> {line}" for line in dict.fromkeys(match.line for match in group))
        if group[0].by == "last line":
            yield "  The log stops here. If the run stopped too, check these in turn:"
        elif len(group) > 1:
            yield f"  This has several causes. Check these {len(group)} alternatives in turn:"
        elif group[0].by == "generic line" or group[0].check:
            yield "  Other faults print this too."
        for match in group:
            yield from _case(match, is_first=match is group[0])


def _case(match: Match, is_first: bool) -> Iterator[str]:
    labels = [match.kind, *match.aliases]
    labels += [] if Flow.ONNXRT in match.flows else [f"{', '.join(match.flows)} only"]
    labels += ["matched by its tracker id"] if match.by == "tracker id" else []
    yield f"  {match.level}: {match.case}: {match.title} ({'; '.join(labels)})"
    # Advice for each of many alternatives would bury the way to choose between them.
    advice = match.way_out.splitlines() if is_first or not match.check else []
    said = [" ".join(match.reasons), match.check and f"Check: {match.check}", *advice]
    yield from (f"    {text}" for text in said if text and text[:3] != "```")
