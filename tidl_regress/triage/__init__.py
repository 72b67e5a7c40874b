"""Names the known issues in a log. docs/triage.md describes it.

Nothing here imports onnx or numpy.
"""

from dataclasses import dataclass

from tidl_regress.logs.alarms import Harmless, failure_lines, harmless_lines
from tidl_regress.logs.facts import Facts, Phase, Refusal, read_facts
from tidl_regress.logs.pasted import Log, read_log
from tidl_regress.triage.advice import next_steps
from tidl_regress.triage.index import Index, load_index
from tidl_regress.triage.matching import Match, find_matches

__all__ = [
    "Facts",
    "Harmless",
    "Index",
    "Match",
    "Phase",
    "Refusal",
    "Triage",
    "load_index",
    "read_log",
    "triage",
]


@dataclass(frozen=True)
class Triage:
    matches: list[Match]
    """What is reported of the same lines. A match is a lead, and not a diagnosis."""
    facts: Facts
    failures: list[str]
    """Lines that say that something failed, and that no match quotes."""
    harmless: list[Harmless]
    next_steps: list[str]


def triage(text: str, index: Index | None = None) -> Triage:
    """Read a log as it was pasted. Pass `load_index(folders)` to add private cases."""
    log, entries = Log(text), (index or load_index()).entries
    matches, facts = find_matches(log, entries), read_facts(log)
    unquoted = [line for line in failure_lines(log) if not any(line in match.line for match in matches)]
    return Triage(matches, facts, unquoted, harmless_lines(log), next_steps(log, facts, matches, entries))
