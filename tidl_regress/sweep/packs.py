"""Runs independent models in one compile. Only what went as foreseen is believed of a pack."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import onnx

from tidl_regress.backends.base import Run
from tidl_regress.harness.runner import Finished, Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.outcome import Kind, Outcome, Placement
from tidl_regress.targets import Target

HEALTHY = frozenset({Kind.OK, Kind.FALLBACK, Kind.ACCURACY_LOSS})
"""A generated model may well stay on Arm, or be too delicate for 8 bits. Neither is a defect."""

MOST_PORTS = 18
"""Inputs, and outputs. There is room for 31, but on a source build some packs with 20 never ended."""
MOST_LAYERS = 180
MOST_SUBGRAPHS = 12


@dataclass(frozen=True)
class Member:
    subject: Subject
    foreseen: Placement | None
    """Where its nodes should go. None where there is no C7x."""
    is_risky: bool = False
    """It may well stop a run, which would cost its pack several compiles."""


@dataclass(frozen=True)
class Observed:
    outcome: Outcome
    finished: Finished
    packed: bool = False


def observe_alone(runner: Runner, subject: Subject, target: Target, *, fresh: bool = False) -> Observed:
    finished = _run(runner, subject.job, target, fresh)
    return Observed(subject.assess(finished.run, target), finished)


def observe_packed(runner: Runner, members: Mapping[str, Member], target: Target) -> dict[str, Observed]:
    """The members share their options and their opset."""
    found: dict[str, Observed] = {}
    waiting = list(_packs(members))
    while waiting:
        if len(names := waiting.pop()) < 2:
            continue
        finished = _run(runner, pack([members[name].subject.job for name in names]), target)
        if finished.run.failure and finished.run.failure.kind is Kind.HANG:
            continue  # each halving would wait as long again
        if finished.run.failure or _has_strangers(finished.run.placement):
            waiting += [names[: len(names) // 2], names[len(names) // 2 :]]
            continue
        for index, name in enumerate(names):
            outcome = members[name].subject.assess(unpack(finished.run, index), target)
            if outcome.kind in HEALTHY and _is_alike(outcome.placement, members[name].foreseen):
                found[name] = Observed(outcome, finished, packed=True)
    return {
        name: found.get(name) or observe_alone(runner, each.subject, target) for name, each in members.items()
    }


def pack(jobs: Sequence[Job]) -> Job:
    model = onnx.ModelProto(ir_version=jobs[0].model.ir_version, opset_import=jobs[0].model.opset_import)
    for index, job in enumerate(jobs):
        model.graph.MergeFrom(onnx.compose.add_prefix_graph(job.model.graph, _prefix(index)))
    frames = [
        {_prefix(index) + name: data for index, frame in enumerate(together) for name, data in frame.items()}
        for together in zip(*(job.inputs for job in jobs), strict=True)
    ]
    return Job(model, frames, jobs[0].options)


def unpack(run: Run, index: int) -> Run:
    """One member's share of a pack's run, under its own names."""
    prefix = _prefix(index)

    def own(names: Sequence[str]) -> tuple[str, ...]:
        return tuple(name.replace(prefix, "") for name in names if prefix in name)

    placed = run.placement and Placement(
        tuple(filter(None, map(own, run.placement.subgraphs))), own(run.placement.arm)
    )
    outputs = [
        {name.removeprefix(prefix): data for name, data in frame.items() if name.startswith(prefix)}
        for frame in run.outputs
    ]
    return replace(run, outputs=outputs, placement=placed)


def _prefix(index: int) -> str:
    return f"m{index}_"


def _has_strangers(placement: Placement | None) -> bool:
    """Nodes on Arm that the optimiser made, and that cannot be traced to a member."""
    return bool(placement and not all(name.startswith("m") for name in placement.arm))


def _is_alike(seen: Placement | None, foreseen: Placement | None) -> bool:
    if not (seen and foreseen):
        return seen is foreseen
    return ({*seen.arm}, len(seen.subgraphs)) == ({*foreseen.arm}, len(foreseen.subgraphs))


def _packs(members: Mapping[str, Member]) -> Iterator[list[str]]:
    """A node on Arm cuts its neighbours' subgraph too, so whole, cut and refused models stay apart."""
    kinds: dict[object, list[str]] = defaultdict(list)
    for name, each in members.items():
        if not each.is_risky:
            kinds[each.foreseen and (bool(each.foreseen.subgraphs), bool(each.foreseen.arm))].append(name)
    for names in kinds.values():
        filling: list[str] = []
        for name in names:
            if not _fit([members[each] for each in (*filling, name)]):
                yield filling
                filling = []
            filling.append(name)
        yield filling


def _fit(members: Sequence[Member]) -> bool:
    graphs = [each.subject.job.model.graph for each in members]
    inputs, outputs = sum(len(each.input) for each in graphs), sum(len(each.output) for each in graphs)
    # Each port is a data layer and a conversion, and the importer puts layers of its own around many nodes.
    layers = 2 * (inputs + outputs) + 2 * sum(len(each.node) for each in graphs)
    cuts = sum(len(each.foreseen.subgraphs) for each in members if each.foreseen and each.foreseen.arm)
    return max(inputs, outputs) <= MOST_PORTS and layers <= MOST_LAYERS and cuts <= MOST_SUBGRAPHS


def _run(runner: Runner, job: Job, target: Target, fresh: bool = False) -> Finished:
    """Keeps the logs and the outputs. A thousand compiles' artifacts would fill the disk."""
    finished = runner.run(job, target, fresh=fresh)
    for path in finished.folder.glob("*/") if finished.folder and not finished.cached else ():
        shutil.rmtree(path, ignore_errors=True)
    return finished
