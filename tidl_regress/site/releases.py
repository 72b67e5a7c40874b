"""What a release's page says."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from tidl_regress.catalog.status import Status
from tidl_regress.catalog.upgrade import Shift, shift
from tidl_regress.site.entries import Entry
from tidl_regress.targets import RELEASES, Release
from tidl_regress.targets.table import TABLE

KINDS = {
    "default": "an SDK's stock tools",
    "patch": "later tools for the same SDK",
    "backport": "newer code for an older SDK",
    "internal": "not known to be published",
    "unlisted": "not in TI's pairing table",
}


@dataclass(frozen=True)
class ReleaseView:
    release: Release
    entries: Sequence[Entry]

    @property
    def kind(self) -> str:
        return KINDS[self.release.row["kind"]]

    @property
    def twins(self) -> list[str]:
        same = (name for name, each in RELEASES.items() if each.binaries == self.release.binaries)
        return [name for name in same if name != self.release.id]

    @cached_property
    def issues(self) -> dict[bool, dict[Entry, list[tuple[Status, int]]]]:
        """By whether the evidence is from this very release: each status, and how many SoCs share it."""
        issues: dict[bool, dict[Entry, list[tuple[Status, int]]]] = {True: {}, False: {}}
        for entry in self.entries:
            statuses = [entry.by_soc[soc][self.release.id] for soc in self.release.served]
            if grades := {status.grade for status in statuses if status.state.is_issue}:
                runs = [list(alike) for _, alike in groupby(statuses, lambda status: status.rank)]
                issues[any(grade.is_direct for grade in grades)][entry] = [(run[0], len(run)) for run in runs]
        return issues

    @property
    def pairing(self) -> dict[tuple[str, str], list[str]]:
        """The SoCs, by SDK line and its exact versions."""
        socs: dict[tuple[str, str], list[str]] = {}
        for line in self.release.row.get("sdk", ()):
            for soc in filter(TABLE["sdk"][line].__contains__, self.release.socs):
                versions = (
                    f"{os.replace('_', ' ')} {number}" for os, number in TABLE["sdk"][line][soc].items()
                )
                socs.setdefault((line, ", ".join(versions)), []).append(soc)
        return socs

    @cached_property
    def stock_ancestors(self) -> list[Release]:
        """The stock tools of earlier SDKs, the nearest first."""
        return [each for each in self.release.lineage[1:] if each.row["kind"] == "default"]

    def changes(self) -> Iterator[tuple[str, Release, Counter[Shift]]]:
        """On each SoC, since the last stock tools that served it: those are what a reader would move from."""
        for soc in self.release.served:
            if before := next((each for each in self.stock_ancestors if soc in each.served), None):
                statuses = (entry.by_soc[soc] for entry in self.entries)
                yield soc, before, Counter(shift(each[before.id], each[self.release.id]) for each in statuses)
