"""A case's toys: how to run one, and what to send to TI."""

import io
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from urllib.parse import quote
from zipfile import ZipFile, ZipInfo

import numpy as np

from tidl_regress.catalog import PACKAGED_CASES, Case
from tidl_regress.catalog.evidence import State, evidence_of
from tidl_regress.catalog.header import EVERY_SOC
from tidl_regress.catalog.observations import Observation
from tidl_regress.catalog.status import FLOW_NAMES, Status, variant_status
from tidl_regress.catalog.toy import Toy, home_target, is_current, toy_of
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.options import PINNED
from tidl_regress.outcome import Flow, Origin, Stage
from tidl_regress.site.page import TEMPLATES
from tidl_regress.targets import Target


@dataclass(frozen=True)
class Repeat:
    """Where a toy is likeliest to meet the issue, among the releases that TI published."""

    toy: Toy
    target: Target
    status: Status

    @property
    def commands(self) -> list[str]:
        """For a shell. What only the reader knows is a variable, which stops the command if it is not set."""
        case, (release, soc) = self.toy.case, (self.target.release.id, self.target.soc.name)
        run = ["uv run pytest", shlex.join(["--sdk", release, "--soc", soc])]
        run += [f"--flow {self.toy.flow}"] * (self.toy.flow is not Flow.ONNXRT)
        run += ['--board "${BOARD:?set it to user@host}"'] * (self.toy.variant.failure.stage is Stage.BOARD)
        if not case.folder.is_relative_to(PACKAGED_CASES.resolve()):
            run.append('--cases "${CASES:?set it to your folder of cases}"')
        if case.header.component == "onnxruntime":
            return [" ".join([*run, "--backend arm", case.id])]
        return [f"uv run tidl-regress tools install {release} --soc {soc}", " ".join([*run, case.id])]


@dataclass(frozen=True)
class Toys:
    variants: list[Toy]
    repeat: Repeat | None
    shown: Toy
    suspects: frozenset[str]
    observed: Observation | None
    """The best run that saw today's toy fail as the case says."""
    report: str
    """Of that run, to paste."""
    files: dict[str, bytes]

    @classmethod
    def of(cls, case: Case, statuses: Mapping[Target, Status]) -> "Toys":
        toys = [toy_of(case, variant.name, Flow.ONNXRT) for variant in case.variants]
        files = {file_name(each): each.model.SerializeToString() for toy in toys for each in (toy, toy.twin)}
        repeat, observed, report = _repeat(case, statuses), _observed(case), ""
        shown = repeat.toy if repeat else toys[0]
        suspects = shown.triggered(repeat.target if repeat else home_target(case, shown.variant))
        if observed and case.header.kind == "defect":
            toy = toy_of(case, observed.variant, observed.flow)
            report = _report(toy, observed)
            files[f"{case.id}.zip"] = _archive(toy, report)
        return cls(toys, repeat, shown, suspects, observed, report, files)


def file_name(toy: Toy) -> str:
    return f"{toy.case.id}-{toy.variant.name}{'-twin' if toy.is_twin else ''}.onnx"


def chosen_options(toy: Toy) -> list[str]:
    """Those beyond the pinned ones."""
    options = toy.job.options.tidl.items()
    return [
        f"{name}={value}" for name, value in options if name != "tensor_bits" and value != PINNED.get(name)
    ]


def settings(toy: Toy) -> list[str]:
    variant = toy.variant
    return [
        f"{variant.options.bits} bits",
        *(soc.upper() for soc in variant.socs if variant.socs != EVERY_SOC),
        *(variant.flows if list(variant.flows) != toy.case.header.flows else ()),
        *(["ONNX Runtime's optimiser on"] if variant.options.optimiser else []),
        *(f"`{option}`" for option in chosen_options(toy)),
    ]


def _repeat(case: Case, statuses: Mapping[Target, Status]) -> Repeat | None:
    def merit(target: Target) -> tuple[object, ...]:
        found, release = statuses[target], target.release
        best_first = [-place for place in found.rank]
        return best_first, -len(found.known.inferred), "tools_url" in release.row, release.order

    may_fail = (t for t, found in statuses.items() if found.state.is_issue or found.state is State.POSSIBLE)
    for target in sorted((each for each in may_fail if each.release.is_published), key=merit, reverse=True):
        runs = [run for run in _runs(case, target) if run.status.state is statuses[target].state]
        if runs:
            return min(runs, key=lambda run: run.status.rank)
    return None


def _runs(case: Case, target: Target) -> Iterator[Repeat]:
    for variant in case.variants:
        for flow in (
            flow for flow in variant.flows if flow in FLOW_NAMES and target.soc.name in variant.socs
        ):
            toy, evidence = toy_of(case, variant.name, flow), evidence_of(case, variant, variant.options.bits)
            # The toy itself may be too new on purpose.
            if not unloadable(toy.twin.model, target.release) and toy.triggered(target):
                yield Repeat(toy, target, variant_status(evidence, target, flow))


def _observed(case: Case) -> Observation | None:
    failures = {variant.name: variant.failure for variant in case.variants}
    failing = (
        seen
        for seen in case.observations
        if not seen.twin and is_current(case, seen) and failures[seen.variant].matches(seen.outcome)
    )
    return max(failing, key=lambda s: (s.backend is Origin.TIDL, s.sdk, s.flow is Flow.ONNXRT), default=None)


def _report(toy: Toy, seen: Observation) -> str:
    twins = (each for each in toy.twin.observations if each.file_name == seen.file_name)
    return TEMPLATES.get_template("report.txt").render(
        case=toy.case,
        seen=seen,
        twin=next((each for each in twins if is_current(toy.case, each)), None),
        flow=FLOW_NAMES[seen.flow],
        options=[[f"tensor_bits={each.job.options.bits}", *chosen_options(each)] for each in (toy, toy.twin)],
        optimiser=toy.job.options.optimiser,
    )


def _archive(toy: Toy, report: str) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w") as archive:
        archive.writestr(ZipInfo("report.txt"), report)
        for role, each in (("toy", toy), ("twin", toy.twin)):
            archive.writestr(ZipInfo(f"{role}.onnx"), each.model.SerializeToString())
            for name in each.job.inputs[0]:
                with archive.open(ZipInfo(f"{role}_inputs/{quote(name, safe='')}.npy"), "w") as file:
                    np.save(file, np.stack([frame[name] for frame in each.job.inputs]))
    return buffer.getvalue()
