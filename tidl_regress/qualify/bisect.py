"""Finds the release in which a case or a model broke, or was mended."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal

from tidl_regress.backends.tidl.installs import Registry
from tidl_regress.errors import UserError
from tidl_regress.harness.settings import Settings
from tidl_regress.harness.trials import Trial
from tidl_regress.outcome import Basis, Origin, Outcome
from tidl_regress.qualify.comparison import Attempts, by_slot, compare_all, history
from tidl_regress.qualify.of_sweep import causes
from tidl_regress.qualify.runner_pool import RunnerPool, Work, targets_of
from tidl_regress.results.changes import RIGHT, Change, Effect, classify, state
from tidl_regress.results.report import Result
from tidl_regress.stored import FORMAT, Document, Record
from tidl_regress.sweep.trials import SweepTrial
from tidl_regress.targets import Release, Target

Standing = Literal["good", "bad", "skipped"]
Rows = dict[tuple[str, ...], dict[Release, Trial]]


class SameCode(Record):
    """Releases in a row that hold the same code. At most one of them is run."""

    releases: tuple[str, ...]
    ran: str | None
    standing: Standing | None
    """None where the search had no need of it."""
    detail: str


class BisectedRow(Record):
    row: str
    soc: str
    seeks: Literal["first bad", "first fixed"] | None = None
    suspects: tuple[str, ...] = ()
    """The release that was sought is one of these. Empty if the search failed."""
    detail: str
    steps: tuple[SameCode, ...] = ()
    notes: tuple[str, ...] = ()


class Bisection(Document):
    backend: Origin
    basis: Basis
    notes: tuple[str, ...]
    findings: list[BisectedRow]

    @property
    def exit_status(self) -> int:
        sizes = {len(finding.suspects) for finding in self.findings}
        return 2 if 0 in sizes or self.basis is Basis.PREDICTED else 0 if sizes == {1} else 1


def bisect(good: str, bad: str, settings: Settings, work: Work) -> Bisection:
    """One search for each variant, flow and SoC in which `bad` is worse than `good`."""
    settings = replace(settings, sdks=[good, bad])
    backend, selection = settings.resolve()
    backend.close()
    notes, origin = [*selection.notes], backend.origin
    components = {case.header.component for case in work.catalog.cases.values()}
    if (
        (settings.backend, components) == ("auto", {"onnxruntime"})
        and origin.is_prediction
        and not (work.models or work.sweep)
    ):
        notes.append("No TI tools are set up, and the case is ONNX Runtime's, so --backend arm is used.")
        origin = Origin.ARM
    goods, bads = (targets_of(typed, settings, selection) for typed in (good, bad))
    socs = sorted(goods.keys() & bads.keys())
    if not socs:
        raise UserError(f"No SoC is served by both {good} and {bad}.")
    if not origin.has_c7x:  # every SoC runs the same there
        socs = socs[:1]
    findings = [
        finding
        for soc in socs
        for finding in _on_soc(goods[soc], bads[soc], replace(settings, backend=origin.flag), work)
    ]
    if not findings:
        raise UserError(f"The case does not apply to {', '.join(socs)}.")
    searched = [finding for finding in findings if finding.seeks]
    notes += [
        f"Not searched: {each.row} on {each.soc}: {each.detail}"
        for each in findings
        if searched and not each.seeks
    ]
    return Bisection(
        format=FORMAT,
        backend=origin,
        basis=origin.basis,
        notes=tuple(notes),
        findings=searched or findings,
    )


def _on_soc(good: Target, bad: Target, settings: Settings, work: Work) -> Iterator[BisectedRow]:
    if good == bad:
        raise UserError(f"--good and --bad are both {good.release}.")
    fork = next(release for release in good.release.lineage if release in bad.release.lineage)
    between = {release for end in (good, bad) for release in _line(fork, end.release)}
    registry, obstacles = Registry.load(), {}
    for release in between - {good.release, bad.release}:
        if good.soc.name not in release.served:
            obstacles[release] = f"does not serve {good.soc}"
        elif settings.backend == "tidl" and not registry.find(Target(release, good.soc)):
            obstacles[release] = "no tools are registered"
    runnable = sorted(release.id for release in between - obstacles.keys())
    with RunnerPool(replace(settings, sdks=runnable, socs=[good.soc.name]), work) as pool:
        rows: Rows = {}
        for trial in work.trials(pool.backend, pool.selection):
            rows.setdefault((*trial.labels.values(), trial.flow), {})[trial.target.release] = trial
        if work.sweep and not work.sweep.by_name:
            rows = _one_for_each_cause(pool, rows, good.release, bad.release)
            if not rows:
                yield BisectedRow(
                    row="the sweep", soc=good.soc.name, detail=f"no model is worse on {bad.release}."
                )
        for trials in rows.values():
            yield _Search(pool, trials, obstacles, good.release, bad.release).finding(fork)


def _one_for_each_cause(pool: RunnerPool, rows: Rows, good: Release, bad: Release) -> Rows:
    """Sweeps both ends, and keeps the smallest model of each group that got worse. Other rows stay."""
    of_sweep = {key: row for key, row in rows.items() if isinstance(row.get(bad), SweepTrial)}
    ends = [row[end] for row in of_sweep.values() for end in (good, bad)]
    results = pool.run(ends, f"Sweeping {good} and {bad}")
    comparisons = compare_all(by_slot(results[::2]), by_slot(results[1::2]))
    kept = {group[0].case for _, group in causes(each for each in comparisons if each.effect is Effect.WORSE)}
    return {
        key: {release: trial.by_itself() for release, trial in row.items()}
        for key, row in rows.items()
        if key not in of_sweep or row[bad].labels["case"] in kept
    }


def _line(ancestor: Release, release: Release) -> list[Release]:
    """From the one to the other, oldest first."""
    return list(release.lineage[release.lineage.index(ancestor) :: -1])


@dataclass
class _Search:
    pool: RunnerPool
    trials: Mapping[Release, Trial]
    obstacles: Mapping[Release, str]
    good: Release
    bad: Release
    results: dict[Release, Result] = field(default_factory=dict)
    twin: bool = False
    """Whether it is the healthy twin that changed."""

    def finding(self, fork: Release) -> BisectedRow:
        self._run([self.good, self.bad])
        if fault := self._fault_of_the_ends():
            return self._found(detail=fault)
        end = self._end_to_walk_to(fork)
        if end is None:
            return self._found(
                seeks="first bad",
                detail=f"{self.good} and {self.bad} are on different branches, which part at {fork}, "
                f"and that cannot be judged: {self._detail(self._runs_of(fork) or [fork])}",
            )
        groups = [list(group) for _, group in groupby(_line(fork, end), self._code)]
        if len(groups) == 1:
            return self._found(seeks="first bad", detail="the same code gave two results, so it is flaky")
        before, first = self._narrow(groups)
        return self._conclude(groups, before, first, "first bad" if end == self.bad else "first fixed")

    def _fault_of_the_ends(self) -> str | None:
        for end in (self.good, self.bad):
            if not self._outcome(end):
                return f"it did not run on {end}: {self.results[end].reason}"
        toy = self._change(self.good, self.bad)
        if not _is_bad(toy[0]):
            self.twin = self.results[self.bad].twin is not None
            if not (self.twin and _is_bad(self._change(self.good, self.bad)[0])):
                self.twin = False
                swapped = " Are --good and --bad swapped?" if toy[0].effect is Effect.BETTER else ""
                how = f"both are {toy[1]}" if toy[0] is Change.SAME else toy[1]
                return f"{self.bad} is no worse than {self.good}: {how}.{swapped}"
        return None

    def _end_to_walk_to(self, fork: Release) -> Release | None:
        """The end that differs from the release where the two lines part."""
        same = self._runs_of(fork)
        self._run([self._stand_in(same)] if same else [])
        standing = self._standing(same) if same else "skipped"
        return {"good": self.bad, "bad": self.good}.get(standing or "")

    def _runs_of(self, fork: Release) -> list[Release]:
        """The releases that can be run in its place."""
        return [release for release in self.trials if self._code(release) == self._code(fork)]

    def _narrow(self, groups: Sequence[Sequence[Release]]) -> tuple[int, int]:
        """The last group that is like the first, and the next that is like the last."""
        low, high = 0, len(groups) - 1
        new = self._standing(groups[high])
        while untried := [index for index in range(low + 1, high) if self._standing(groups[index]) is None]:
            count = min(self.pool.jobs, len(untried))
            probes = [untried[len(untried) * (part + 1) // (count + 1)] for part in range(count)]
            self._run([self._stand_in(groups[index]) for index in probes])
            judged = {index: self._standing(groups[index]) for index in range(low + 1, high)}
            high = min((index for index, found in judged.items() if found == new), default=high)
            like_the_first = [i for i, found in judged.items() if i < high and found in {"good", "bad"}]
            low = max(like_the_first, default=low)
        return low, high

    def _conclude(
        self,
        groups: Sequence[Sequence[Release]],
        low: int,
        high: int,
        seeks: Literal["first bad", "first fixed"],
    ) -> BisectedRow:
        steps = tuple(map(self._step, groups))
        before, after = self._stand_in(groups[low]), self._stand_in(groups[high])
        again = self.pool.run_again([self.trials[before], self.trials[after]], "Confirming", alone=True)
        notes = []
        for release in (before, after):
            attempts = Attempts([self.results[release]], [each for each in again if each.sdk == release.id])
            attempts = attempts.twins if self.twin else attempts
            if attempts.wavers:
                return self._found(
                    seeks=seeks, steps=steps, detail=f"it is flaky on {release}: {history(attempts)}"
                )
            if len(attempts.ran) < len(attempts.every):
                notes.append(f"It could not be confirmed on {release}: {attempts.again[-1].reason}")
        suspects = [group[0] for group in groups[low + 1 : high + 1]]
        notes += attempts.ran[0].notes
        if any(step.standing == steps[low].standing for step in steps[high:]):
            notes.append(
                "It changes more than once along this line; this is the earliest change that was seen."
            )
        if not self.pool.backend.origin.has_c7x:
            guessed = [each for each in (groups[low][-1], *suspects) if each.runtime_assumed]
            notes += [
                f"No wheel is known for {each}; ONNX Runtime {each.runtime} is assumed." for each in guessed
            ]
        return self._found(
            seeks=seeks,
            suspects=tuple(release.id for release in suspects),
            detail=self._change(before, after)[1],
            steps=steps,
            notes=tuple(notes),
        )

    def _run(self, releases: Sequence[Release]) -> None:
        if new := [release for release in releases if release not in self.results]:
            trials = [self.trials[release] for release in new]
            results = self.pool.run(trials, f"Running {', '.join(map(str, new))}")
            self.results.update(zip(new, results, strict=True))

    def _code(self, release: Release) -> tuple[str, ...]:
        if not self.pool.backend.origin.has_c7x:
            return (release.runtime,)
        return (release.binaries, release.runtime) if self.pool.backend.origin.runs_tidl else (release.id,)

    def _stand_in(self, group: Sequence[Release]) -> Release:
        """The one that has run, or else one that can."""
        everywhere = [*self.results, *self.trials]
        return next((each for each in everywhere if self._code(each) == self._code(group[0])), group[0])

    def _outcome(self, release: Release) -> Outcome | None:
        seen = self.results[release].twin if self.twin else self.results[release]
        return seen.outcome if seen else None

    def _change(self, before: Release, after: Release) -> tuple[Change, str]:
        old, new = self._outcome(before), self._outcome(after)
        assert old and new  # noqa: PT018
        return classify(old, new)

    def _standing(self, group: Sequence[Release]) -> Standing | None:
        release = self._stand_in(group)
        if release not in self.results:
            return None if release in self.trials else "skipped"
        outcome, worst = self._outcome(release), self._outcome(self.bad)
        if not (outcome and worst):
            return "skipped"
        change = self._change(self.good, release)[0]
        # A move to Arm ends a wrong output too, and the finding says which it was.
        if not _is_bad(change) or (outcome.kind in RIGHT and worst.kind not in RIGHT):
            return "good"
        # The same failure, and not just any.
        same = worst.kind in RIGHT or state(outcome) == state(worst)
        return "bad" if same and change is self._change(self.good, self.bad)[0] else "skipped"

    def _detail(self, group: Sequence[Release]) -> str:
        release = self._stand_in(group)
        if release not in self.results:
            return self.obstacles.get(release, "")
        if not (outcome := self._outcome(release)):
            return self.results[release].reason
        other = "neither good nor bad: " if self._standing(group) == "skipped" else ""
        return f"{other}{outcome}" + (" (from the cache)" if self.results[release].cached else "")

    def _step(self, group: Sequence[Release]) -> SameCode:
        release = self._stand_in(group)
        return SameCode(
            releases=tuple(each.id for each in group),
            ran=release.id if release in self.results else None,
            standing=self._standing(group),
            detail=self._detail(group),
        )

    def _found(self, **fields: object) -> BisectedRow:
        result = self.results[self.bad]
        row = f"{result.row} (twin)" if self.twin else result.row
        return BisectedRow.model_validate({"row": row, "soc": result.soc, **fields})


def _is_bad(change: Change) -> bool:
    return change.effect in {Effect.WORSE, Effect.UNCLEAR}
