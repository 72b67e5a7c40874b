"""The document that is signed: every comparison, every doubt, and the one conclusion that follows."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import Literal

from tidl_regress.harness.models import SEEDED
from tidl_regress.outcome import Basis, Kind, Origin, Stage
from tidl_regress.qualify.comparison import Comparison, compare_all
from tidl_regress.qualify.side_results import Side
from tidl_regress.results.changes import RIGHT, Change, Effect
from tidl_regress.stored import FORMAT, Document, Record
from tidl_regress.sweep.pinned import pinned_ids
from tidl_regress.targets import RELEASES

Conclusion = Literal["nothing got worse", "something got worse", "could not tell"]
_EXIT_STATUS: dict[Conclusion, int] = {"nothing got worse": 0, "something got worse": 1, "could not tell": 2}

_MIXED = ("Comparison of mixed backends", "These results come from several backends; each is named.")


class Build(Record):
    """The tools that gave some of the results."""

    release: str
    socs: tuple[str, ...]
    runtime: str | None
    fingerprint: str | None
    basis: Basis | None


class Provenance(Record):
    releases: tuple[str, ...]
    reports: tuple[str, ...]
    """Empty if it was run for this qualification."""
    builds: tuple[Build, ...]

    @classmethod
    def of(cls, side: Side) -> "Provenance":
        socs: dict[tuple[str, str | None, str | None, Basis | None], set[str]] = {}
        for result in side.results:
            if result.outcome:
                build = result.sdk, result.runtime, result.fingerprint, result.basis
                socs.setdefault(build, set()).add(result.soc)
        builds = [
            Build(
                release=release,
                socs=tuple(sorted(names)),
                runtime=runtime,
                fingerprint=fingerprint,
                basis=basis,
            )
            for (release, runtime, fingerprint, basis), names in socs.items()
        ]
        return cls(releases=tuple(side.releases), reports=tuple(map(str, side.reports)), builds=tuple(builds))

    def __str__(self) -> str:
        return " and ".join(self.releases)


class Qualification(Document):
    created: datetime
    title: str
    scope: str
    """What kind of knowledge it holds, in a sentence."""
    conclusion: Conclusion
    exit_status: int
    baseline: Provenance
    candidate: Provenance
    doubts: tuple[str, ...]
    """Why it cannot tell, or could not if nothing were provably worse."""
    notes: tuple[str, ...]
    counts: dict[Change, int]
    comparisons: list[Comparison]


def conclude(
    baseline: Side, candidate: Side, doubts: Iterable[str] = (), notes: Iterable[str] = ()
) -> Qualification:
    comparisons = list(compare_all(baseline.slots, candidate.slots))
    before, after = Provenance.of(baseline), Provenance.of(candidate)
    backends = sorted({each.backend for each in comparisons})
    all_doubts = [
        *_about_backends(backends),
        *_about_identity(before, after, backends),
        *baseline.doubts(),
        *candidate.doubts(),
        *_about_coverage(comparisons),
        *doubts,
    ]
    conclusion: Conclusion = "could not tell" if all_doubts else "nothing got worse"
    if any(each.effect is Effect.WORSE and each.basis is Basis.OBSERVED for each in comparisons):
        conclusion = "something got worse"
    name, scope = (backends[0].comparison_title, backends[0].scope) if len(backends) == 1 else _MIXED
    counts = Counter(each.change for each in comparisons)
    return Qualification(
        format=FORMAT,
        created=datetime.now(UTC).replace(microsecond=0),
        title=f"{name}: {after} against {before}",
        scope=scope,
        conclusion=conclusion,
        exit_status=_EXIT_STATUS[conclusion],
        baseline=before,
        candidate=after,
        doubts=tuple(dict.fromkeys(all_doubts)),
        notes=tuple(dict.fromkeys([*notes, *_notes(baseline, candidate, comparisons)])),
        counts={change: counts[change] for change in Change if counts[change]},
        comparisons=comparisons,
    )


def _about_backends(backends: Sequence[Origin]) -> Iterator[str]:
    if any(backend.is_prediction for backend in backends):
        yield (
            "Predictions never qualify a release. Get TI's tools with `tidl-regress tools install`, "
            "or compare ONNX Runtime alone with --backend arm."
        )
    if len(backends) > 1:
        yield f"The results mix the backends {' and '.join(backends)}. Choose one with --backend."


def _about_identity(before: Provenance, after: Provenance, backends: Sequence[Origin]) -> Iterator[str]:
    is_tidl = any(backend.runs_tidl for backend in backends)
    for old in before.builds:
        for new in after.builds:
            if not {*old.socs} & {*new.socs}:
                continue
            if old.release == new.release:
                yield f"{old.release} is on both sides."
            elif is_tidl and old.fingerprint == new.fingerprint and not _same_download(old, new):
                yield f"The tools that ran as {old.release} and as {new.release} are the very same files."


def _same_download(old: Build, new: Build) -> bool:
    """Whether TI ships the same files under both names."""
    return (
        len({RELEASES[each].binaries if each in RELEASES else each for each in (old.release, new.release)})
        == 1
    )


def _about_coverage(comparisons: Sequence[Comparison]) -> Iterator[str]:
    compared = [each for each in comparisons if each.basis]
    if not compared:
        yield "Nothing ran on both sides."
    elif idle := sorted({each.soc for each in comparisons} - {each.soc for each in compared}):
        yield f"Nothing ran on both sides for {', '.join(idle)}."
    if any(each.basis is Basis.PREDICTED and not each.backend.is_prediction for each in compared):
        yield "Some results were not observed."
    yield from _about_silence(compared)
    unclear = Counter(each.change for each in comparisons if each.effect is Effect.UNCLEAR)
    if unclear:
        listed = ", ".join(f"{count} {change.heading.lower()}" for change, count in unclear.items())
        yield f"Some results may be worse: {listed}."


def _about_silence(compared: Sequence[Comparison]) -> Iterator[str]:
    """Failing alike on both sides is no change, but it can also mean that nothing was tested."""
    kinds = [
        (each, {side.outcome.kind for side in (each.baseline, each.candidate) if side and side.outcome})
        for each in compared
    ]
    models = [
        (each.row, each.candidate.outcome) for each in compared if each.candidate and each.is_users_model
    ]
    if on_arm := {row for row, outcome in models if outcome and outcome.kind is Kind.FALLBACK}:
        yield f"No node reached the C7x on the candidate, so TIDL did not run: {', '.join(sorted(on_arm))}."
    # A case's toy may be about a hang. A twin or a user's model was only given too little time.
    if late := {
        each.row for each, seen in kinds if seen == {Kind.HANG} and (each.twin or each.is_users_model)
    }:
        yield f"Timed out on both sides, so raise --timeout: {', '.join(sorted(late))}."
    elif kinds and not any(seen & {*RIGHT, Kind.WRONG_OUTPUT, Kind.ACCURACY_LOSS} for _, seen in kinds):
        yield "No model gave outputs on either side."


def _notes(baseline: Side, candidate: Side, comparisons: Sequence[Comparison]) -> Iterator[str]:
    sides = (baseline, candidate)
    for side in sides:
        yield from (note for report in side.reports.values() for note in report.notes)
        if side.reports:
            yield f"The {side.role}'s results are saved ones, so none was run again."
    ran = [result for side in sides for result in side.results if result.outcome]
    if len({result.fingerprint for result in ran}) == 1 and not ran[0].backend.is_prediction:
        what = "tools" if ran[0].backend.has_c7x else f"ONNX Runtime {ran[0].runtime}"
        yield f"Both sides ran the same {what}, so no difference was to be expected."
    swept = {each.case for each in comparisons if each.sweep and each.basis}
    if swept and len(swept) < len(pinned_ids()):
        yield f"{len(swept):,} of the sweep's {len(pinned_ids()):,} models ran on both sides."
    if cached := sum(result.cached for result in ran):
        yield f"{cached} of {len(ran)} first results came from the cache (--no-cache)."
    if {(each.backend, each.last_stage) for each in comparisons} == {(Origin.TIDL, Stage.HOST)}:
        yield "Everything ran in host emulation. What shows only on a board was not tested (--board)."
    if any(not each.is_case and each.candidate and SEEDED in each.candidate.notes for each in comparisons):
        yield f"For your own models, {SEEDED}."
