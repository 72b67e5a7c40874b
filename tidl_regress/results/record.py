"""Turns a run's results into observations. Nothing else writes them."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from tidl_regress.catalog import PACKAGED_CASES, Case, Catalog
from tidl_regress.catalog.observations import Observation, store_observations
from tidl_regress.catalog.toy import is_current
from tidl_regress.checkout import CHECKOUT
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError
from tidl_regress.files import real_path
from tidl_regress.outcome import Basis, Kind
from tidl_regress.results.report import Result, RunReport
from tidl_regress.results.verdict import Verdict


def record(
    report: RunReport, catalog: Catalog, private: Path | None = None, source: Path | None = None
) -> list[Path]:
    """Write what really ran, or nothing if any of it cannot stand. Returns the files written.

    With `private`, observations of packaged cases go there too, and the package stays as it is.
    `source` is the report's file.
    """
    if any(result.backend.is_prediction or result.basis is Basis.PREDICTED for result in report.results):
        raise UserError(
            "This report holds predictions of the embedded backend, and those are never evidence."
        )
    files: dict[Path, list[Observation]] = defaultdict(list)
    for result in report.results:
        if _is_evidence(result):
            case = catalog.find(result.case)
            for seen in _observations(result, report):
                if not is_current(case, seen):
                    raise UserError(f"The toy of {result.row} has changed since this run. Run it again.")
                files[_runs_folder(case, private) / seen.file_name].append(seen)
    if not (files or any(result.sweep and result.outcome for result in report.results)):
        raise UserError("No case ran in this report, so there is nothing to record.")
    guard = Destinations(files=[source])
    for path in files:
        guard.file("record", path, is_observation=True)
    for path, observations in files.items():
        store_observations(path, observations)
    return list(files)


def _is_evidence(result: Result) -> bool:
    if not (result.outcome and result.is_case) or result.verdict is Verdict.INCONCLUSIVE:
        return False
    # When even the healthy twin runs out of time, that speaks of --timeout and not of the release.
    return not (result.twin and result.twin.outcome and result.twin.outcome.kind is Kind.HANG)


def _observations(result: Result, report: RunReport) -> Iterator[Observation]:
    shared = result.model_dump(include=set(Observation.model_fields) - {"outcome", "digest", "twin"})
    for is_twin, seen in ((False, result), (True, result.twin)):
        if seen and seen.outcome:
            own = {
                "twin": is_twin,
                "digest": seen.digest,
                "outcome": seen.outcome,
                "day": report.created.date(),
            }
            try:
                yield Observation.model_validate(shared | own)
            except ValueError:
                raise UserError(
                    f"The result of {result.row} does not say which tools or toy it is of."
                ) from None


def _runs_folder(case: Case, private: Path | None) -> Path:
    if case.folder.parent != PACKAGED_CASES.resolve():
        return case.folder / "runs"
    if private:
        private = real_path(private)  # or `absent/..` would hide the observations that are there
        # `private` may be one case's own folder; the others then go beside it.
        return (private.parent if (private / "case.md").exists() else private) / case.id / "runs"
    if not CHECKOUT:
        raise UserError(
            "Observations are not written into the installed package. Name a folder with --cases."
        )
    return case.folder / "runs"
