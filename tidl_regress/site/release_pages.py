"""A page for each tools release, and their index."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tidl_regress.catalog.status import Grade, Status
from tidl_regress.offload import OPERATORS, rules_for
from tidl_regress.site.case_table import case_cell, listing_order
from tidl_regress.site.entries import Entry
from tidl_regress.site.markup import (
    Content,
    Html,
    Page,
    bullets,
    facts,
    heading,
    joined,
    link,
    markdown,
    row,
    sentence,
    table,
    tag,
)
from tidl_regress.site.statuses import badge, code_line, legend, soc_link
from tidl_regress.targets import RELEASES, SOCS, Release, Target
from tidl_regress.targets.table import TABLE
from tidl_regress.text import counted

_KINDS = {
    "default": "an SDK's stock tools",
    "patch": "later tools for the same SDK",
    "backport": "newer code for an older SDK",
    "internal": "not known to be published",
    "unlisted": "not in TI's pairing table",
}

Issues = dict[Entry, list[Status]]
"""The cases that affect a release, each with its status on every SoC that the release serves."""


def release_pages(entries: Sequence[Entry]) -> Iterator[Page]:
    rows = []
    for release in reversed([*RELEASES.values()]):
        direct, inferred = _issues(release, entries)
        yield _page(release, entries, direct, inferred)
        kind, sdks = _KINDS[release.row["kind"]], ", ".join(release.row.get("sdk", ()))
        counts = (str(len(issues)) for issues in (direct, inferred))
        rows.append(row(link("releases", release.id), sdks, kind, _runtime(release), *counts))
    source = markdown(
        "releases",
        heading("Releases"),
        "The numbers are no timeline: a backport is newer code for an older SDK. "
        "Few issues can also mean few reports.",
        table(
            ["Tools", "SDK", "Kind", "ONNX Runtime", "Reported or observed issues", "Inferred issues"], rows
        ),
    )
    yield Page("releases", "Releases", source, has_contents=False)


def _targets(release: Release) -> list[Target]:
    return [Target(release, SOCS[soc]) for soc in release.served]


def _issues(release: Release, entries: Sequence[Entry]) -> tuple[Issues, Issues]:
    """Those with evidence from this very release, and the rest."""
    direct: Issues = {}
    inferred: Issues = {}
    targets = _targets(release)
    for entry in entries:
        statuses = [entry.statuses[target] for target in targets]
        if grades := {status.grade for status in statuses if status.state.is_issue}:
            (direct if any(grade.is_direct for grade in grades) else inferred)[entry] = statuses
    return direct, inferred


def _runtime(release: Release) -> str:
    return release.runtime + (" (assumed)" if release.runtime_assumed else "")


def _page(release: Release, entries: Sequence[Entry], direct: Issues, inferred: Issues) -> Page:
    address, title, note = f"releases/{release}", f"TIDL tools {release}", release.row.get("note", "")
    twins = [each for each in RELEASES.values() if each.binaries == release.binaries and each != release]
    parent = link("releases", release.parent.id) if release.parent else None
    unplaced = sum(bool(entry.unplaced) and not entry.affected for entry in entries)
    source = markdown(
        address,
        heading(title, tag("a", "Releases", href="/releases/"), release.id),
        facts(
            ("Kind", _KINDS[release.row["kind"]]),
            ("Code line", code_line(release)),
            ("Predecessor", parent and [parent, " (inferred)" * release.parent_inferred]),
            ("Tagged", str(release.row.get("date", ""))),
            ("ONNX Runtime", _runtime(release)),
            ("Python", release.python + " (assumed)" * release.runtime_assumed),
            ("Same binaries", joined(link("releases", twin.id) for twin in twins)),
        ),
        note and tag("p", note),
        "## Processor SDK",
        _pairing(release),
        "## What changed",
        *(
            list(_changes(release, release.parent, entries))
            if release.parent
            else ["It is the oldest known."]
        ),
        "## Known issues",
        _issue_table(release, direct) if direct else "No issue is reported or observed on this very release.",
        "## Inferred issues",
        "These are carried from an earlier release, or their source leaves the release or the SoC open.",
        _issue_table(release, inferred) if inferred else "None.",
        legend(),
        tag("p.aside", f"Left out: {counted(unplaced, 'case')} whose reports name no release in the table."),
    )
    sdks = [f"SDK {line}" for line in release.row.get("sdk", ())]
    issues = f"{counted(len(direct), 'issue')} reported or observed, {len(inferred)} inferred."
    spellings = [
        release.id,
        release.id.replace("_", "."),
        ".".join(str(int(n)) for n in release.id.split("_")),
    ]
    return Page(address, title, source, [issues], [*dict.fromkeys(spellings), *sdks])


def _pairing(release: Release) -> Html:
    socs_by_sdk: dict[tuple[str, str], list[str]] = {}
    for line in release.row.get("sdk", ()):
        for soc in filter(TABLE["sdk"][line].__contains__, release.socs):
            versions = (
                f"{name.replace('_', ' ')} {version}" for name, version in TABLE["sdk"][line][soc].items()
            )
            socs_by_sdk.setdefault((line, ", ".join(versions)), []).append(soc)
    rows = [
        row(line, joined(map(soc_link, socs)), versions) for (line, versions), socs in socs_by_sdk.items()
    ]
    paired = table(["SDK", "SoC", "Versions"], rows) if rows else tag("p", "No pairing with an SDK is known.")
    extra = joined(soc_link(soc) for soc in release.extra_socs)
    return tag("div", paired, extra and tag("p.aside", "A TI script also names tools for ", extra, "."))


def _issue_table(release: Release, issues: Issues) -> Html:
    def cells(statuses: list[Status]) -> Iterator[Html]:
        for _, alike in groupby(statuses, str):
            status, *others = alike
            width = 1 + len(others)
            words = None if width > 2 or width == len(statuses) else ""
            yield tag("td", badge(status, words), colspan=width, style=f"--span:{width}")

    rows = (
        tag("tr", tag("td", case_cell(entry)), cells(issues[entry]))
        for entry in sorted(issues, key=listing_order)
    )
    return table(["Case", *(soc_link(soc) for soc in release.served)], rows, "by-soc")


def _changes(release: Release, parent: Release, entries: Sequence[Entry]) -> Iterator[Html]:
    # A release that serves few SoCs is passed over for the others.
    steps = [
        (Target(before, target.soc), target)
        for target in _targets(release)
        if (before := next((each for each in parent.lineage if target.soc.name in each.served), None))
    ]
    compared = joined(link("releases", name) for name in dict.fromkeys(old.release.id for old, _ in steps))
    yield tag("p", "Each SoC is compared with its nearest earlier release: ", compared, ".")
    if release.runtime != parent.runtime:
        yield tag("p", f"ONNX Runtime goes from {_runtime(parent)} to {_runtime(release)}.")
    if rows := [
        change for entry in sorted(entries, key=listing_order) for change in _status_changes(entry, steps)
    ]:
        yield table(["Case", "SoC", "Before", "Now"], rows, "changes")
        yield tag("p.aside", "An issue that was unknown before may be older than its first report.")
    else:
        yield tag("p", "The evidence shows no case changing.")
    yield from _predicted_changes(release, parent)


def _status_changes(entry: Entry, steps: list[tuple[Target, Target]]) -> Iterator[Html]:
    socs_by_change: dict[tuple[Html, Html], list[str]] = {}
    for earlier, later in steps:
        before, now = entry.statuses[earlier], entry.statuses[later]
        newly_promised = now.grade is Grade.PROMISED and before.grade is not Grade.PROMISED
        if (
            before.state is not now.state and (before.state.is_issue or now.state.is_issue)
        ) or newly_promised:
            socs_by_change.setdefault((badge(before), badge(now)), []).append(later.soc.name.upper())
    for change, socs in socs_by_change.items():
        yield row(case_cell(entry), "all" if len(socs) == len(steps) > 1 else ", ".join(socs), *change)


def _predicted_changes(release: Release, parent: Release) -> Iterator[Html]:
    first, changed, targets = [], [], _targets(release)
    for name, support in OPERATORS.items():
        if not parent.since(support.since):
            first += [name] * release.since(support.since)
        elif any(
            rule.holds_for(Target(parent, target.soc), bits) != rule.holds_for(target, bits)
            for rule in rules_for(name)
            if rule.since or rule.until
            for target in targets
            for bits in (8, 16)
        ):
            changed.append(name)
    lines: list[Content] = [
        [tag("strong", f"{what}: "), joined(link("operators", name) for name in names)]
        for what, names in (("First offloaded", first), ("Offload rules changed", changed))
        if names
    ]
    if lines:
        yield tag("p", sentence(f"Predicted by the `embedded` backend, against {parent}:"))
        yield bullets(lines)
