"""The baseline and the candidate: their results, and how far those can be trusted."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tidl_regress.errors import UserError
from tidl_regress.qualify.comparison import Attempts, Slot, by_slot, history
from tidl_regress.results.report import Result, RunReport
from tidl_regress.results.verdict import Verdict
from tidl_regress.targets import RELEASES, find_releases, release_id


@dataclass
class Side:
    role: str
    results: list[Result] = field(default_factory=list)
    reruns: list[Result] = field(default_factory=list)
    reports: Mapping[Path, RunReport] = field(default_factory=dict)
    """Empty for a side that is run now."""

    @property
    def releases(self) -> list[str]:
        """More than one where a Processor SDK's tools go by SoC."""
        return sorted({result.sdk for result in self.results})

    @property
    def slots(self) -> dict[Slot, Attempts]:
        return by_slot(self.results, self.reruns)

    def doubts(self) -> Iterator[str]:
        for path, report in self.reports.items():
            if not report.complete:
                yield f"{path} is incomplete: its run stopped early, or a case did not load."
        if broken := [r for r in (*self.results, *self.reruns) if r.verdict is Verdict.INCONCLUSIVE]:
            yield f"The {self.role} has INCONCLUSIVE results ({len(broken)}). The first: {broken[0].reason}"
        if lost := [result for result in (*self.results, *self.reruns) if result.cut_short]:
            yield f"The {self.role}'s run was cut short: {lost[0].reason}"
        builds: dict[tuple[str, ...], set[str | None]] = defaultdict(set)
        for result in self.results:
            if result.outcome:
                builds[result.sdk, result.soc, result.backend, result.flow, result.last_stage].add(
                    result.fingerprint
                )
        for (release, soc, *_), fingerprints in builds.items():
            if len(fingerprints) > 1:
                yield f"The {self.role}'s results for {release}/{soc} come from different builds."
        for attempts in by_slot(self.results).values():
            for each, twin in ((attempts, ""), (attempts.twins, " (twin)")):
                if each.wavers:
                    where = f"{each.first[0].row}{twin} on {each.first[0].soc}"
                    yield f"The {self.role}'s reports disagree on {where}: {history(each)}."


def is_report(typed: str) -> bool:
    return typed.lower().endswith(".json") or (Path(typed).is_file() and not typed.endswith(".onnx"))


def saved_side(
    role: str, release: str | None, reports: Mapping[Path, RunReport], wanted: Callable[[Result], bool]
) -> Side:
    """One release's results from all the reports. With no release named, they must hold only one."""
    held = [result for report in reports.values() for result in report.results]
    ids = _ids(release) if release else {result.sdk for result in held}
    side = Side(role, [result for result in held if result.sdk in ids and wanted(result)], reports=reports)
    files, releases = ", ".join(map(str, reports)), ", ".join(sorted({result.sdk for result in held}))
    if not side.results:
        what = "that fit the selection" if ids & {result.sdk for result in held} else f"for {release or 'it'}"
        raise UserError(
            f"The {role} has no results: {files} holds none {what}. It holds {releases or 'nothing'}."
        )
    targets = {(result.sdk, result.soc) for result in side.results}
    if len(targets) > len({soc for _, soc in targets}) or (
        len(side.releases) > 1 and not _one_sdk(side.releases)
    ):
        raise UserError(
            f"The {role} must be one release, and {files} holds {releases}. "
            "Name both releases, then the reports: --baseline A --candidate B FILE..."
        )
    return side


def _ids(typed: str) -> set[str]:
    """A release that only another machine has registered is known by its full id alone."""
    try:
        return {release.id for release in find_releases(typed)}
    except UserError:
        if full_id := release_id(typed):
            return {full_id}
        raise


def _one_sdk(ids: Sequence[str]) -> bool:
    lines = [set(RELEASES[each].row.get("sdk", ())) if each in RELEASES else set() for each in ids]
    return bool(set.intersection(*lines))
