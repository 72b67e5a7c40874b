"""What a sweep saw on one target: sweep-<release>-<soc>-<backend>.json, beside the cases."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from tidl_regress.checkout import CHECKOUT, PACKAGED_CASES
from tidl_regress.compare import MEASURE
from tidl_regress.destinations import Destinations
from tidl_regress.errors import UserError
from tidl_regress.outcome import Kind, Origin, Outcome, Placement, Stage
from tidl_regress.results.report import Result, RunReport
from tidl_regress.results.verdict import Verdict
from tidl_regress.stored import FORMAT, Document
from tidl_regress.sweep.pinned import pinned
from tidl_regress.targets import RELEASES, Target, find_soc

DIGITS = 8
_NUMBER = r"(-|[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?)"
_ROW = rf"^[0-9a-f]{{{DIGITS}}} ({'|'.join(Kind)}) ({'|'.join(Stage)}) {_NUMBER} {_NUMBER} (-|.*;.*)$"


class SweepFile(Document):
    backend: Literal[Origin.TIDL, Origin.SOURCE_BUILD, Origin.ARM]
    fingerprint: str
    runtime: str
    day: date
    measure: int
    models: dict[str, Annotated[str, Field(pattern=_ROW)]]
    """By id: digest, kind, stage, error, limit, and `subgraph|subgraph;nodes on Arm`. A dash is for none."""

    def outcome(self, model_id: str, digest: str) -> Outcome | None:
        """None if the model was not run, or is no longer what it was."""
        if not self.models.get(model_id, "").startswith(digest[:DIGITS]):
            return None
        _, kind, stage, *numbers, placed = self.models[model_id].split(" ", 5)
        error, limit = (None if each == "-" else float(each) for each in numbers)
        subgraphs, _, arm = placed.partition(";")
        placement = Placement(
            tuple((*each.split(),) for each in subgraphs.split("|") if each), (*arm.split(),)
        )
        measure = self.measure if limit else None
        return Outcome(
            Kind(kind), Stage(stage), "", error, limit, None if placed == "-" else placement, measure=measure
        )


def nearest_record(target: Target, origin: Origin, private: Sequence[Path]) -> tuple[str, SweepFile] | None:
    """Of this release or its nearest ancestor, on the same SoC and backend. A team's own comes first."""
    for release in target.release.lineage:
        for folder in (*reversed(private), PACKAGED_CASES):
            if (path := folder / _file_name(release.id, target.soc.name, origin)).is_file():
                return release.id, SweepFile.read(path)
    return None


def sweep_files(report: RunReport, private: Path | None, source: Path | None = None) -> dict[Path, SweepFile]:
    """What recording the report would write. Rows of the same tools that it did not run are kept."""
    by_name: dict[str, list[Result]] = defaultdict(list)
    for result in report.results:
        if result.sweep and result.outcome and result.verdict is not Verdict.INCONCLUSIVE:
            by_name[_file_name(result.sdk, result.soc, result.backend)].append(result)
    if by_name and not (private or CHECKOUT):
        raise UserError(
            "Observations are not written into the installed package. Name a folder with --cases."
        )
    files, guard = {}, Destinations(files=[source])
    for name, results in by_name.items():
        guard.file("record", path := (private or PACKAGED_CASES) / name, is_observation=True)
        files[path] = _updated(
            SweepFile.read(path) if path.exists() else None, results, report.created.date()
        )
    return files


def _updated(old: SweepFile | None, results: Sequence[Result], day: date) -> SweepFile:
    first = results[0]
    if first.backend.is_prediction:
        raise UserError(
            "This report holds predictions of the embedded backend, and those are never evidence."
        )
    if len({result.fingerprint for result in results}) > 1:
        raise UserError(f"The sweep's results for {first.sdk}/{first.soc} come from different builds.")
    rows = dict(map(_row, results))
    if old and (old.fingerprint, old.measure) == (first.fingerprint, MEASURE):
        rows = old.models | rows
    elif old and (lost := len(old.models.keys() - rows.keys())) > len(rows):
        raise UserError(
            f"This slice would replace {lost} results that other tools or another measure gave.",
            "Record a whole sweep, or delete that file first.",
        )
    shared = first.model_dump(include={"backend", "fingerprint", "runtime"})
    return SweepFile(format=FORMAT, day=day, measure=MEASURE, models=dict(sorted(rows.items())), **shared)


def _row(result: Result) -> tuple[str, str]:
    outcome, model = result.outcome, pinned(result.case)
    assert outcome
    # A release that only the machine of the run knows is as new as the newest.
    target = Target(RELEASES.get(result.sdk, RELEASES[max(RELEASES)]), find_soc(result.soc))
    digest = model.job(target).digest
    if digest != result.digest or outcome.measure not in {None, MEASURE}:
        raise UserError(
            f"The model {model.id}, or the error measure, has changed since this run. Run it again."
        )
    numbers = ("-" if each is None else f"{each:.3g}" for each in (outcome.error, outcome.limit))
    placed = (
        outcome.placement
        and f"{'|'.join(_joined(outcome.placement.subgraphs))};{' '.join(outcome.placement.arm)}"
    )
    return model.id, " ".join([digest[:DIGITS], outcome.kind, outcome.stage, *numbers, placed or "-"])


def _joined(groups: Iterable[Iterable[str]]) -> list[str]:
    return [" ".join(group) for group in groups]


def _file_name(release: str, soc: str, origin: Origin) -> str:
    return f"sweep-{release}-{soc}-{origin}.json"
