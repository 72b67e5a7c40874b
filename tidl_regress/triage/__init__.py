"""Names the known issues in a log. docs/triage.md describes it.

Once the index is in the cache, reading a log imports neither onnx nor numpy.
"""

from dataclasses import dataclass, replace

from tidl_regress.logs.alarms import Remark, failure_lines, harmless_lines, warning_lines
from tidl_regress.logs.facts import Facts, Phase, Refusal, read_facts
from tidl_regress.logs.pasted import Log, read_log
from tidl_regress.triage.advice import next_steps
from tidl_regress.triage.context import Context
from tidl_regress.triage.index import Index, load_index
from tidl_regress.triage.matching import Match, RuledOut, find_matches

__all__ = [
    "Facts",
    "Index",
    "Match",
    "Phase",
    "Refusal",
    "Remark",
    "RuledOut",
    "Triage",
    "load_index",
    "read_log",
    "triage",
]


@dataclass(frozen=True)
class Triage:
    matches: list[Match]
    """What is reported of the same lines, the best lead first. A match is a lead, and not a diagnosis."""
    facts: Facts
    failures: list[str]
    """Lines that say that something failed, and that no match quotes."""
    harmless: list[Remark]
    next_steps: list[str]
    warnings: list[Remark]
    """Lines that spoil the result, though the run goes on."""
    ruled_out: list[RuledOut]
    notes: list[str]


def triage(
    text: str, index: Index | None = None, *, release: str | None = None, soc: str | None = None
) -> Triage:
    """Read a log as it was pasted. Pass `load_index(folders)` to add private cases.

    `release` and `soc`, spelt as the table has them, stand in for what the log says.
    """
    log, index = Log(text), index or load_index()
    facts = read_facts(log)
    if release:
        facts = replace(facts, release=release, release_from="what was given")
    context = Context.of(log, index, facts.release, soc)
    facts = replace(facts, soc=context.soc)
    matches, ruled_out = find_matches(log, index, context)
    failed = failure_lines(log)
    is_read_as_parent = context.release not in {None, facts.release}
    return Triage(
        matches,
        facts,
        [line for line in failed if not any(line in match.line for match in matches)],
        harmless_lines(log),
        [*next_steps(log, facts, matches, bool(failed))],
        warning_lines(log),
        ruled_out,
        [f"{facts.release} is not in the table; it is read as {context.release}."] * is_read_as_parent,
    )
