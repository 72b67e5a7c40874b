"""Runs independent models in one compile. Only what went as foreseen is believed of a pack."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import onnx

from tidl_regress.backends.base import Run
from tidl_regress.harness.runner import Finished, Runner
from tidl_regress.harness.store import trim
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.outcome import Kind, Outcome, Placement
from tidl_regress.targets import Target

HEALTHY = frozenset({Kind.OK, Kind.FALLBACK, Kind.ACCURACY_LOSS})
"""A generated model may well stay on Arm, or be too delicate for 8 bits. Neither is a defect."""

MOST_PORTS = 16
"""Inputs, and outputs, of one subgraph. With more inputs the importer writes past a buffer."""
MOST_LAYERS = 180
SAME_ERROR = 0.005
"""Errors that differ by less than this share are the same, as far as a record's three digits tell."""


@dataclass(frozen=True)
class Member:
    subject: Subject
    foreseen: Placement | None
    """Where its nodes should go. None where there is no C7x."""
    is_risky: bool = False
    """It may well stop a run, which would cost its pack several compiles."""
    confirmed: Outcome | None = None
    """The wrong output that it gave when it last ran alone."""

    def is_believed(self, packed: Outcome) -> bool:
        """A pack does not cause, by chance, the very error that the model has alone."""
        alone = self.confirmed
        is_repeat = (
            alone is not None
            and alone.kind is packed.kind
            and math.isclose(alone.error or math.nan, packed.error or math.nan, rel_tol=SAME_ERROR)
        )
        # That a failure is gone is news, and so needs a run alone just as a new failure does.
        return (is_repeat if alone else packed.kind in HEALTHY) and _is_alike(packed.placement, self.foreseen)

    def offloads(self, index: int) -> bool:
        """Whether the node at this place in the graph should be on the C7x."""
        node = self.subject.job.model.graph.node[index]
        return not self.foreseen or node.name not in self.foreseen.arm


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
    waiting = list(in_packs(members))
    while waiting:
        if len(names := waiting.pop()) < 2:
            continue
        finished = _run(runner, pack([members[name].subject.job for name in names]), target)
        if finished.run.failure and finished.run.failure.kind is Kind.HANG:
            continue  # each halving would wait as long again
        if finished.run.failure or _has_strangers(finished.run.placement):
            waiting += _split(names, finished.run.failure)
            continue
        for index, name in enumerate(names):
            outcome = members[name].subject.assess(unpack(finished.run, index), target)
            if members[name].is_believed(outcome):
                found[name] = Observed(outcome, finished, packed=True)
    return {
        name: found.get(name) or observe_alone(runner, each.subject, target) for name, each in members.items()
    }


def pack(jobs: Sequence[Job]) -> Job:
    model = onnx.ModelProto(ir_version=jobs[0].model.ir_version, opset_import=jobs[0].model.opset_import)
    # The optimiser lists the last model first, and the row must reach TIDL in its own order.
    for index, job in [*enumerate(jobs)][:: -1 if jobs[0].options.optimiser else 1]:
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


def _split(names: list[str], failure: Outcome | None) -> list[list[str]]:
    """Without the members that the failure names, which then run alone. Where it names none, in halves."""
    rest = [name for index, name in enumerate(names) if not failure or _prefix(index) not in failure.detail]
    return [rest] if rest != names else [names[: len(names) // 2], names[len(names) // 2 :]]


def _has_strangers(placement: Placement | None) -> bool:
    """Nodes on Arm that the optimiser made, and that cannot be traced to a member."""
    return bool(placement and not all(name.startswith("m") for name in placement.arm))


def _is_alike(seen: Placement | None, foreseen: Placement | None) -> bool:
    if not (seen and foreseen):
        return seen is foreseen
    return ({*seen.arm}, len(seen.subgraphs)) == ({*foreseen.arm}, len(foreseen.subgraphs))


def in_packs(members: Mapping[str, Member]) -> Iterator[list[str]]:
    """What a compile costs is mostly paid for each subgraph, and consecutive offloaded nodes share one.

    So a pack is a row of wholly offloaded models, between one that ends on the C7x and one that starts there.
    """
    refused, openers, whole, closers = (deque[str]() for _ in range(4))
    for name, each in members.items():
        if each.is_risky:
            continue
        if not (each.foreseen and each.foreseen.arm):
            whole.append(name)
        elif not each.foreseen.subgraphs:
            refused.append(name)
        elif ends := [end for end, index in ((openers, -1), (closers, 0)) if each.offloads(index)]:
            min(ends, key=len).append(name)

    def filled(first: list[str], middle: deque[str], last: list[str]) -> list[str]:
        while middle and (not first or _fit([members[name] for name in (*first, middle[0], *last)])):
            first.append(middle.popleft())
        return first + last

    while openers or whole or closers:
        yield filled([openers.popleft()] if openers else [], whole, [closers.popleft()] if closers else [])
    while refused:
        yield filled([], refused, [])


def _fit(members: Sequence[Member]) -> bool:
    graphs = [each.subject.job.model.graph for each in members]
    inputs, outputs = sum(len(each.input) for each in graphs), sum(len(each.output) for each in graphs)
    # Each port is a data layer and a conversion, and the importer puts layers of its own around many nodes.
    layers = 2 * (inputs + outputs) + 2 * sum(len(each.node) for each in graphs)
    return max(inputs, outputs) <= MOST_PORTS and layers <= MOST_LAYERS


def _run(runner: Runner, job: Job, target: Target, fresh: bool = False) -> Finished:
    """A thousand compiles' artifacts would push those of all other runs out of the store."""
    finished = runner.run(job, target, fresh=fresh)
    if finished.folder and not finished.cached:
        trim(finished.folder)
    return finished
