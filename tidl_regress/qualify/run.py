"""Gets each side's results, from saved reports or by running it, and runs again what changed."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from itertools import cycle
from pathlib import Path

from tidl_regress.errors import UserError
from tidl_regress.harness.settings import Settings
from tidl_regress.harness.trials import Trial
from tidl_regress.outcome import Flow, Kind
from tidl_regress.qualify.comparison import Comparison, Slot, compare_all
from tidl_regress.qualify.qualification import Qualification, conclude
from tidl_regress.qualify.runner_pool import RunnerPool, Work, targets_of
from tidl_regress.qualify.side_results import Side, is_report, saved_side
from tidl_regress.results.changes import RIGHT, Change, Effect
from tidl_regress.results.report import Result, RunReport
from tidl_regress.results.verdict import Verdict
from tidl_regress.targets import Target, find_soc
from tidl_regress.targets.names import entries

ROLES = ("baseline", "candidate")


@dataclass(frozen=True)
class QualifyRequest:
    baseline: Sequence[str]
    """A release, or saved reports of one."""
    candidate: Sequence[str]
    settings: Settings
    """Its `sdks` are not used."""
    work: Work
    reports: Sequence[Path] = ()
    """Saved reports that hold both sides."""
    named: Sequence[str] = ()
    """The cases that were asked for by name."""
    baseline_board: str | None = None


@dataclass(frozen=True)
class QualifyAnswer:
    qualification: Qualification
    run: RunReport
    """What was run now, for `record` or a later qualification."""


def qualify(request: QualifyRequest) -> QualifyAnswer:
    sides, releases = _open_sides(request)
    doubts, notes = [], []
    if releases:
        notes += _run(request, sides, releases)
        doubts += [f"A case does not load: {error}" for error in request.work.catalog.broken.values()]
    elif request.work.models or request.settings.board or request.baseline_board:
        raise UserError("Both sides are saved reports, so --model and --board have nothing to run.")
    if request.work.sweep and not any(each.sweep and each.outcome for each in sides["candidate"].results):
        doubts.append("The candidate has no result of the sweep, which was asked for.")
    doubts += _left_out(request, sides["candidate"])
    qualification = conclude(sides["baseline"], sides["candidate"], doubts, notes)
    results = [result for role in releases for result in _firm_results(sides[role])]
    return QualifyAnswer(
        qualification, RunReport.of(results, notes, complete=not request.work.catalog.broken)
    )


def _open_sides(request: QualifyRequest) -> tuple[dict[str, Side], dict[str, str]]:
    """Both sides, and the release of each that is still to be run."""
    sides, releases = {}, {}
    shared = {path: RunReport.read(path) for path in request.reports}
    for role, typed in zip(ROLES, (request.baseline, request.candidate), strict=True):
        own = {Path(name): RunReport.read(Path(name)) for name in typed if is_report(name)}
        names = entries(name for name in typed if not is_report(name))
        if len(names) > 1 or not (names or own):
            raise UserError(f"--{role} takes one release, or saved reports of one.")
        if own and shared:
            raise UserError(
                f"Repeat --{role} for each of its reports, or name two releases and then the reports."
            )
        if own or shared:
            sides[role] = saved_side(
                role, names[0] if names else None, own or shared, lambda result: _is_wanted(request, result)
            )
        else:
            sides[role], releases[role] = Side(role), names[0]
    return sides, releases


def _is_wanted(request: QualifyRequest, result: Result) -> bool:
    socs, flows, work = _socs(request), _flows(request), request.work
    models = {name for path in work.models for name in (path.name, str(path))}
    models |= {model.id for model in work.sweep.models} if work.sweep else set()
    return (
        (not socs or result.soc in socs)
        and (not flows or result.flow in flows)
        and request.settings.backend in {"auto", result.backend.flag}
        and (
            not (request.named or models)
            or result.case in (work.catalog.cases.keys() if result.is_case else models)
        )
    )


def _socs(request: QualifyRequest) -> set[str]:
    names = entries(request.settings.socs)
    return set() if "all" in map(str.lower, names) else {find_soc(name).name for name in names}


def _flows(request: QualifyRequest) -> set[str]:
    names = {name.lower() for name in entries(request.work.flows)}
    return {Flow.ONNXRT, Flow.TIDLRT} if "both" in names else names


def _left_out(request: QualifyRequest, candidate: Side) -> Iterator[str]:
    """What was asked for by name must have run."""
    ran = [result for result in candidate.results if result.outcome]
    models = {result.case for result in candidate.results if result.is_users_model}
    for asked, found in (
        (_socs(request), {result.soc for result in ran}),
        (_flows(request), {result.flow for result in ran}),
        ({*request.named, *models}, {result.case for result in ran}),
    ):
        if ran and (missing := asked - found):
            yield f"The candidate has no result for {', '.join(sorted(missing))}, which was asked for."


def _run(request: QualifyRequest, sides: dict[str, Side], releases: dict[str, str]) -> list[str]:
    """Fills in the sides that are not saved. Returns notes."""
    settings, work = request.settings, request.work
    if saved := [result for side in sides.values() for result in side.results if result.outcome]:
        # Unless told otherwise, run what the saved side ran.
        backend = saved[0].backend.flag if settings.backend == "auto" else settings.backend
        socs = settings.socs or sorted({result.soc for result in saved})
        settings = replace(settings, backend=backend, socs=socs)
        work = replace(work, flows=work.flows or sorted({result.flow for result in saved}))
    notes, batches = [], []
    with ExitStack() as stack:
        for board, its_releases in _by_board(request, releases):
            its_settings = replace(settings, sdks=[*its_releases.values()], board=board)
            pool = stack.enter_context(RunnerPool(its_settings, work))
            roles, unserved = _roles(its_settings, pool, its_releases)
            notes += [*pool.selection.notes, *unserved]
            trials = work.trials(pool.backend, replace(pool.selection, targets=tuple(roles)))
            pool.backend.prepare(roles)
            batches.append(_Batch(pool, trials, [sides[roles[trial.target]] for trial in trials]))
        for batch in batches:
            batch.run()
        for doing, slots, alone in _to_run_again(sides, can_time=len(releases) > 1):
            for batch in batches:
                batch.run_again(slots, doing, alone)
    return [*notes, *(f"{case} is taken from --cases." for case in work.catalog.replaced)]


def _by_board(request: QualifyRequest, releases: dict[str, str]) -> list[tuple[str | None, dict[str, str]]]:
    """A board has one release's firmware, so each side that runs on one needs its own."""
    boards = {"baseline": request.baseline_board, "candidate": request.settings.board}
    with_board = {role for role, board in boards.items() if board is not None}
    if not with_board:
        return [(None, releases)]
    if with_board != releases.keys():
        raise UserError(
            "A board has one release's firmware. Give --baseline-board for a baseline that is run now, and "
            "--board for such a candidate; or give a saved report of a board run as the other side."
        )
    return [(boards[role], {role: typed}) for role, typed in releases.items()]


@dataclass
class _Batch:
    """The trials of one pool, each with the side that its result goes to."""

    pool: RunnerPool
    trials: Sequence[Trial]
    sides: Sequence[Side]
    slots: list[Slot] = field(default_factory=list)

    def run(self) -> None:
        releases = " and ".join(map(str, self.pool.selection.releases))
        for side, result in zip(self.sides, self.pool.run(self.trials, f"Running {releases}"), strict=True):
            side.results.append(result)
            self.slots.append(Slot.of(result))

    def run_again(self, slots: set[Slot], doing: str, alone: bool) -> None:
        if chosen := [index for index, slot in enumerate(self.slots) if slot in slots]:
            results = self.pool.run_again([self.trials[index] for index in chosen], doing, alone=alone)
            for index, result in zip(cycle(chosen), results):
                self.sides[index].reruns.append(result)


def _roles(
    settings: Settings, pool: RunnerPool, releases: dict[str, str]
) -> tuple[dict[Target, str], list[str]]:
    """The side that each target is on, for the SoCs that both serve; and notes on the other SoCs."""
    targets = {role: targets_of(typed, settings, pool.selection) for role, typed in releases.items()}
    common = set.intersection(*({*by_soc} for by_soc in targets.values()))
    if not common:
        raise UserError(f"No SoC is served by both {' and '.join(releases.values())}.")
    roles: dict[Target, str] = {}
    for role, by_soc in targets.items():
        for soc in sorted(common):
            if roles.setdefault(by_soc[soc], role) != role:
                raise UserError(f"The baseline and the candidate are both {by_soc[soc].release}.")
    others = sorted({soc for by_soc in targets.values() for soc in by_soc} - common)
    return roles, [f"Not compared, as only one side serves it: {', '.join(others)}."] if others else []


def _to_run_again(sides: dict[str, Side], can_time: bool) -> list[tuple[str, set[Slot], bool]]:
    """What changed or failed on both sides, and whether it needs the machine to itself.

    A baseline that failed by chance, as for want of memory, would otherwise excuse a regression.
    """
    settled = {Change.SAME} if can_time else {Change.SAME, Change.PERHAPS_SLOWER}
    comparisons = compare_all(*(side.slots for side in sides.values()))
    changed = [
        each
        for each in comparisons
        if each.basis
        and (_needs_confirming(each) if each.sweep else each.change not in settled or _baseline_failed(each))
    ]
    timed = {each.slot for each in changed if _rests_on_time(each)}
    return [
        ("Running changes again", {each.slot for each in changed} - timed, False),
        ("Timing again, one at a time", timed, True),
    ]


def _needs_confirming(comparison: Comparison) -> bool:
    """In a sweep hundreds of models fail on both sides or gain a little, and no verdict rests on them."""
    return comparison.effect in {Effect.WORSE, Effect.UNCLEAR} or comparison.change is Change.FIXED


def _baseline_failed(comparison: Comparison) -> bool:
    outcome = comparison.baseline.outcome if comparison.baseline else None
    return outcome is not None and outcome.kind not in RIGHT


def _rests_on_time(comparison: Comparison) -> bool:
    outcomes = [seen.outcome for seen in (comparison.baseline, comparison.candidate) if seen and seen.outcome]
    return comparison.change is Change.PERHAPS_SLOWER or any(each.kind is Kind.HANG for each in outcomes)


def _firm_results(side: Side) -> Iterator[Result]:
    """One that wavers must not become an observation, nor pass for sound in a later qualification."""
    for attempts in side.slots.values():
        flaky = {"verdict": Verdict.INCONCLUSIVE, "reason": "it is flaky: a second run ended otherwise"}
        first = attempts.first[0]
        result = attempts.ran[0] if first.sweep and attempts.ran else first
        yield result.model_copy(update=flaky) if attempts.wavers or attempts.twins.wavers else result
