"""What a release's page says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from tidl_regress.catalog.status import Grade, Status
from tidl_regress.offload import OPERATORS, rules_for
from tidl_regress.site.entries import Entry
from tidl_regress.targets import RELEASES, SOCS, Release, Target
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
    def targets(self) -> list[Target]:
        return [Target(self.release, SOCS[soc]) for soc in self.release.served]

    @cached_property
    def issues(self) -> dict[bool, dict[Entry, list[tuple[Status, int]]]]:
        """By whether the evidence is from this very release: each status, and how many SoCs share it."""
        issues: dict[bool, dict[Entry, list[tuple[Status, int]]]] = {True: {}, False: {}}
        for entry in self.entries:
            statuses = [entry.statuses[target] for target in self.targets]
            if grades := {status.grade for status in statuses if status.state.is_issue}:
                runs = [list(alike) for _, alike in groupby(statuses, str)]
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
    def steps(self) -> list[tuple[Target, Target]]:
        """Each target, after its nearest ancestor on that SoC."""
        earlier = self.release.lineage[1:]
        return [
            (Target(before, target.soc), target)
            for target in self.targets
            if (before := next((each for each in earlier if target.soc.name in each.served), None))
        ]

    def changes(self) -> Iterator[tuple[Entry, list[str], Status, Status]]:
        for entry in self.entries:
            socs: dict[tuple[Status, Status], list[str]] = {}
            for earlier, later in self.steps:
                before, now = entry.statuses[earlier], entry.statuses[later]
                is_news = before.state is not now.state and (before.state.is_issue or now.state.is_issue)
                if is_news or now.grade is Grade.PROMISED is not before.grade:
                    looks = Status(before.state, before.grade), Status(now.state, now.grade)
                    socs.setdefault(looks, []).append(later.soc.name)
            yield from ((entry, names, *looks) for looks, names in socs.items())

    def predicted_changes(self, parent: Release) -> dict[str, list[str]]:
        first, changed = [], []
        for name, support in OPERATORS.items():
            if not parent.since(support.since):
                first += [name] * self.release.since(support.since)
            elif any(
                rule.holds_for(Target(parent, target.soc), bits) != rule.holds_for(target, bits)
                for rule in rules_for(name)
                if rule.since or rule.until
                for target in self.targets
                for bits in (8, 16)
            ):
                changed.append(name)
        return {"First offloaded": first, "Offload rules changed": changed}
