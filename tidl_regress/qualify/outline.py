"""A qualification as headed lists. The terminal, the Markdown and the page all say just this."""

import shlex
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tidl_regress.harness.models import SEEDED
from tidl_regress.outcome import Basis, Flow, Stage
from tidl_regress.qualify.comparison import Comparison
from tidl_regress.qualify.of_sweep import causes
from tidl_regress.qualify.qualification import Build, Provenance, Qualification
from tidl_regress.results.changes import RIGHT, Change, Effect
from tidl_regress.text import counted

# One cause, such as a broken install, gives hundreds of these.
_LISTED_BY_REASON = frozenset({Change.NOT_COMPARABLE, Change.NO_BASELINE, Change.NOT_RUN, Change.SAME})


@dataclass(frozen=True)
class Item:
    rows: tuple[str, ...]
    where: str
    detail: str
    remarks: tuple[str, ...]
    comparisons: Sequence[Comparison]


@dataclass(frozen=True)
class Section:
    change: Change
    entries: Sequence[Item]

    @property
    def heading(self) -> str:
        return f"{self.change.heading} ({len({row for entry in self.entries for row in entry.rows})})"


def sections(qualification: Qualification) -> Iterator[Section]:
    """An entry stands for every SoC on which the same thing happened."""
    mixed = len({each.backend for each in qualification.comparisons}) > 1
    for change in qualification.counts:
        groups: dict[tuple[str, ...], list[Comparison]] = defaultdict(list)
        of_sweep = causes(each for each in qualification.comparisons if each.change is change)
        for each in qualification.comparisons:
            is_plain = not (each.sweep and each.basis)
            if is_plain and each.change is change and (change is not Change.SAME or each.detail not in RIGHT):
                groups["" if change in _LISTED_BY_REASON else each.row, each.detail].append(each)
        entries = [_entry(group, qualification, mixed) for group in groups.values()]
        if entries := entries + [
            _entry(group, qualification, mixed, f"{cause}: ") for cause, group in of_sweep
        ]:
            yield Section(change, entries)


def place(comparison: Comparison, with_backend: bool) -> str:
    board = " board" if comparison.last_stage is Stage.BOARD else ""
    return comparison.soc + board + (f" ({comparison.backend})" if with_backend else "")


def verdict(qualification: Qualification) -> str:
    return f"{qualification.conclusion.capitalize()} (exit status {qualification.exit_status})"


def totals(qualification: Qualification) -> str:
    """Each number is followed by the parts that add up to it."""
    sentences = [f"{counted(len(qualification.comparisons), 'result')}, counting each SoC and twin."]
    for words, is_compared in (("Compared", True), ("Not compared", False)):
        counts = Counter(
            each.change for each in qualification.comparisons if (each.basis is not None) is is_compared
        )
        parts = ", ".join(
            f"{counts[change]} {change.replace('-', ' ')}" for change in Change if counts[change]
        )
        sentences.append(f"{words}: {counts.total()}" + (f" ({parts})." if parts else "."))
    return " ".join(sentences)


def origins(qualification: Qualification) -> Iterator[tuple[str, str]]:
    for role, origin in (("Baseline", qualification.baseline), ("Candidate", qualification.candidate)):
        yield role, _describe(origin)


def _describe(origin: Provenance) -> str:
    builds = [f"{build.release} on {', '.join(build.socs)}: {_identity(build)}" for build in origin.builds]
    source = f"from {', '.join(origin.reports)}" if origin.reports else "run now"
    return f"{'; '.join(builds) or origin} ({source})"


def _identity(build: Build) -> str:
    fingerprint = build.fingerprint or "unknown"
    if " " in fingerprint:  # words, not a hash
        return fingerprint
    return f"{'predictor' if build.basis is Basis.PREDICTED else 'tools'} {fingerprint[:12]}"


def _entry(group: Sequence[Comparison], qualification: Qualification, mixed: bool, cause: str = "") -> Item:
    first = group[0]
    predicted = "PREDICTED: " if first.basis is Basis.PREDICTED else ""
    return Item(
        tuple(dict.fromkeys(each.row for each in group)),
        ", ".join(sorted({place(each, mixed) for each in group})),
        predicted + cause + first.detail,
        () if first.change in _LISTED_BY_REASON else tuple(_remarks(first, qualification)),
        group,
    )


def _remarks(each: Comparison, qualification: Qualification) -> Iterator[str]:
    if each.is_case and not each.twin:
        yield f"case: {each.title}"
    if each.effect not in {Effect.WORSE, Effect.UNCLEAR} or not each.candidate:
        return
    if each.basis is Basis.OBSERVED and each.change is not Change.FLAKY:
        yield f"runs that agree: {each.runs[0]} of the baseline, {each.runs[1]} of the candidate"
    yield from (
        f"log: {line[:200]}" for line in each.candidate.log_lines[:3] if line[-40:] not in each.detail
    )
    yield from (note for note in each.candidate.notes if note != SEEDED)
    if each.candidate.artifacts:
        yield f"artifacts: {each.candidate.artifacts}"
    if each.sweep and each.sweep[1].command:
        yield f"to make a case: {each.sweep[1].command}"
    ends = (*qualification.baseline.releases, *qualification.candidate.releases)
    searchable = each.effect is Effect.WORSE and each.change is not Change.SLOWER
    if (
        searchable
        and not each.is_users_model
        and each.last_stage is not Stage.BOARD
        and len({*ends}) == len(ends) == 2
    ):
        words = [
            "tidl-regress",
            "bisect",
            *["--sweep"] * bool(each.sweep),
            each.case,
            "--good",
            ends[0],
            "--bad",
            ends[1],
        ]
        words += ["--soc", each.soc, "--backend", each.backend.flag]
        yield "since when: " + shlex.join(words + (["--flow", each.flow] if each.flow != Flow.ONNXRT else []))
