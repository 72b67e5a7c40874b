"""A model after some steps of `fix`, and the measures by which one is better than another."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from tidl_regress.catalog import Case
from tidl_regress.catalog.header import Symptom
from tidl_regress.graphs.nodes import Node
from tidl_regress.scan.network import Network
from tidl_regress.scan.offloading import unwelcome
from tidl_regress.scan.remedies import avoided_by_option
from tidl_regress.scan.result import AppliedRewrite, Finding, Level, Scan


@dataclass(frozen=True)
class Version:
    """The model after some steps."""

    network: Network
    scan: Scan
    changes: tuple[AppliedRewrite, ...] = ()
    error: float = 0.0
    """The worst of the pieces that were checked."""
    step: str = ""
    """The last one: a case's id, or the name of a step that has no case."""


def new_defects(before: Scan, after: Scan, spared: Collection[str] = ()) -> dict[Case, list[str]]:
    """The nodes that a defect can now reach, and could not before. On `spared` ones it must be likely."""
    had = {found.case.id: _exposed(found, before) for found in before.findings}
    met = {}
    for found in after.findings:
        header, earlier = found.case.header, had.get(found.case.id, [])
        # A broad trigger fires on healthy nodes too. It counts only in a model that it spared before.
        counts = header.trigger == "exact" or not earlier
        is_harmful = header.kind == "defect" and found.symptom is not Symptom.FALLBACK
        known = {*earlier, *(spared if found.level is Level.POSSIBLE else ())}
        if counts and is_harmful and (nodes := [n for n in _exposed(found, after) if n not in known]):
            met[found.case] = nodes
    return met


def excused(version: Version, nodes: Collection[str]) -> Version:
    """Without the findings at these nodes that a compile option avoids."""
    avoided = avoided_by_option(version.scan)
    findings = [
        replace(found, nodes=tuple(n for n in found.nodes if n not in nodes or found.case.id not in avoided))
        for found in version.scan.findings
    ]
    return replace(version, scan=replace(version.scan, findings=tuple(f for f in findings if f.nodes)))


def harm_is_unknown(case: Case) -> bool:
    return case.header.symptom is Symptom.OTHER and all(each.says != "fails" for each in case.header.reports)


def exposed_to(case: Case, scan: Scan) -> set[str]:
    return {node for found in scan.findings if found.case is case for node in _exposed(found, scan)}


def _exposed(found: Finding, scan: Scan) -> list[str]:
    """TIDL does no harm to a node that stays on Arm."""
    is_anywhere = found.blocks or found.case.header.component != "tidl"
    return [node for node in found.nodes if is_anywhere or node not in scan.prediction.reasons]


def unwelcome_in(version: Version) -> list[Node]:
    return unwelcome(version.network, version.scan.prediction, version.scan.config)


def troubles(version: Version) -> tuple[int, int, int]:
    """The nodes that block; those that are refused and have work to do; and those that have none."""
    scan = version.scan
    blocking = {
        *scan.compile_errors,
        *(node for found in scan.findings if found.blocks for node in found.nodes),
    }
    refused, computed = set(unwelcome_in(version)), version.network.computes_constants
    idle = refused.intersection(version.network.nodes(["Identity"])) | computed
    return len(blocking), len(refused - idle), len(idle)
