"""One model over many releases, as it is and after `fix`: which is the oldest that runs it?"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from tidl_regress.graphs.shapes import unfixed_inputs
from tidl_regress.offload.alike import first_alike
from tidl_regress.scan.draft import Draft
from tidl_regress.scan.network import Network
from tidl_regress.scan.report import settings_of
from tidl_regress.scan.result import Level, Scan
from tidl_regress.scan.scanner import Scanner
from tidl_regress.scan.version import Version
from tidl_regress.text import columns, counted, some


@dataclass(frozen=True)
class Prospect:
    """On one target."""

    before: Scan
    after: Scan | None
    """None for a dynamic model, which `fix` does not take."""

    def as_json(self) -> dict[str, Any]:
        return {**self.before.as_json(), "after_fix": self.after and self.after.as_json()}


def survey(network: Network, scanners: Sequence[Scanner]) -> list[Prospect]:
    """Where the file fixed for one release gives the same answers on the next, it is not fixed again."""
    prospects: list[Prospect] = []
    fixed = network
    for scanner in sorted(scanners, key=lambda each: (each.config.soc.name, _age(each))):
        before, after = scanner.scan(network), None
        if not unfixed_inputs(network.model):
            last = prospects[-1] if prospects else None
            if last and answer(last.before) == answer(before):
                after = before if fixed is network else scanner.scan(fixed)
            if not (last and after and answer(after) == answer(last.after) and _is_the_best(after, last)):
                draft = Draft(scanner, [Version(network, before)])
                draft.improve(exact=True)
                fixed, after = draft.latest.network, draft.latest.scan
        prospects.append(Prospect(before, after))
    return prospects


def _is_the_best(after: Scan, last: Prospect) -> bool:
    """Under the same offload rules, another search would leave the same nodes on Arm."""
    is_alike = first_alike(after.config.release) == first_alike(last.before.config.release)
    return _is_whole(after) or (is_alike and not after.blocked)


def answer(scan: Scan | None) -> str:
    if scan is None:
        return "needs --shape"
    if scan.refusal or scan.compile_errors:
        return "does not load" if scan.refusal else "compile error"
    placement = scan.prediction.placement
    likely = [found.case.id for found in scan.findings if found.blocks]
    words = f"{len(placement.arm):,} on Arm, {counted(len(placement.subgraphs), 'subgraph')}"
    return f"{words}; likely {some(likely, 1)}" if likely else words


def survey_lines(prospects: Sequence[Prospect]) -> Iterator[str]:
    """A row for each stretch of releases with one answer, and a conclusion for each SoC."""
    yield f"{prospects[0].before.model}, {settings_of(prospects[0].before)}; the offload is predicted"
    for soc, found in groupby(prospects, lambda each: each.before.config.soc):
        on_soc, rows = list(found), [[f"releases for {soc}", "as it is", "after `fix`"]]
        for answers, stretch in groupby(on_soc, lambda each: (answer(each.before), answer(each.after))):
            first, *more = (each.before.config.release.id for each in stretch)
            rows.append([f"{first} to {more[-1]}" if more else first, *answers])
        yield from ("", *columns(rows), "")
        own, fixed = _oldest([each.before for each in on_soc]), _oldest([each.after for each in on_soc])
        yield f"Oldest with nothing on Arm and no likely defect: {own} as it is; {fixed} after `fix`."


def _oldest(scans: Sequence[Scan | None]) -> str:
    for scan in scans:
        if scan and _is_whole(scan):
            doubts = sum(found.level is Level.POSSIBLE for found in scan.findings)
            return f"{scan.config.release}" + f" ({counted(doubts, 'possible issue')})" * bool(doubts)
    return "none"


def _is_whole(scan: Scan) -> bool:
    return not (scan.blocked or scan.prediction.placement.arm)


def _age(scanner: Scanner) -> tuple[tuple[int, ...], str]:
    return scanner.config.release.line, scanner.config.release.id
