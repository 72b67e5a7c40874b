"""Runs a compiled network again with layer traces, to find where its outputs went wrong."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tidl_regress.backends.base import Backend, Run
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.traces import read_traces
from tidl_regress.compare import MEASURE, Array, compare
from tidl_regress.errors import Unavailable, gist
from tidl_regress.files import write_whole
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.harness.layers import TracedLayer, examine, faulty_layers
from tidl_regress.harness.noise import healthy_model
from tidl_regress.harness.store import is_trimmed
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.options import Config
from tidl_regress.outcome import Kind, Stage
from tidl_regress.targets import Target
from tidl_regress.text import counted, some

TRACEABLE = frozenset({Kind.WRONG_OUTPUT, Kind.WRONG_SHAPE, Kind.ACCURACY_LOSS})
MOST_NAMES = 5


def locate(
    backend: Backend, subject: Subject, target: Target, run: Run, folder: Path | None
) -> Iterator[str]:
    """Notes on a wrong output of TI's tools. `folder` holds the run. Nothing here changes its outcome."""
    if not (isinstance(backend, TidlBackend) and folder and run.outputs):
        return
    outcome = subject.assess(replace(run, failure=None), target)
    if run.failure:  # the board differs from host emulation
        yield f"against the reference, the board's outputs are {outcome.kind} ({outcome.detail})"
    if outcome.kind not in TRACEABLE or not (run.placement and run.placement.subgraphs):
        return
    if run.stage is Stage.BOARD:
        yield "first bad layer: not sought, since only host emulation is traced"
        return
    # Kept with the run, so that a cached result is not traced again.
    kept = folder / f"faulty-layers-{MEASURE}.txt"
    try:
        if not kept.exists():
            keep = folder / f"trace-{os.urandom(3).hex()}"
            layers = trace_layers(backend, subject, target, run, folder, keep)
            write_whole(kept, first_bad_layer(layers, subject.job.options.bits))
        finding = kept.read_text("utf-8")
    except Exception as error:  # ONNX Runtime's errors share no base class
        finding = f"not found, since {gist(error)}"
    yield f"first bad layer: {finding}"


def worst_inputs(subject: Subject, run: Run, count: int) -> list[int]:
    errors = [
        compare([seen], [right]).error for seen, right in zip(run.outputs, subject.reference, strict=True)
    ]
    return sorted(range(len(errors)), key=lambda at: -errors[at])[:count]


def trace_layers(
    backend: TidlBackend, subject: Subject, target: Target, run: Run, folder: Path, keep: Path, count: int = 1
) -> list[TracedLayer]:
    """Of the network in `folder`, on its worst inputs. The traces go under `keep`. Raises Unavailable."""
    if is_trimmed(folder):
        raise Unavailable("the cache no longer holds the compiled network, which --no-cache makes again")
    job, worst = subject.job, worst_inputs(subject, run, count)
    frames = [_traced(backend, job, at, target, folder, keep / f"input-{at}") for at in worst]
    traced = {
        name: list(zip(*(frame[name] for frame in frames), strict=False))
        for name in set(frames[0]).intersection(*frames)
    }
    # What came out is surer than any trace of it, and nodes on Arm have none.
    for name in set(run.outputs[0]).intersection(subject.reference[0]):
        traced[name] = [tuple(_shaped(run.outputs[at][name], subject.reference[at][name]) for at in worst)]
    rounded = healthy_model(job, target, run.placement)
    return examine(job.model, [job.inputs[at] for at in worst], traced, rounded, Config(target, job.options))


def _traced(
    backend: TidlBackend, job: Job, at: int, target: Target, folder: Path, keep: Path
) -> dict[str, list[Array]]:
    """One input at a time, since its traces overwrite those of the one before."""
    keep.parent.mkdir(exist_ok=True)
    traces = backend.trace(replace(job, inputs=[job.inputs[at]]), target, folder, keep)
    made = {name for node in job.model.graph.node for name in node.output}
    named = [name for trace in traces for name in trace.tensors if name in made]
    if not (found := read_traces(traces, run_on_cpu(job.model, [job.inputs[at]], named)[0])):
        raise Unavailable("no trace matches a tensor of the model")
    return found


def _shaped(seen: Array, like: Array) -> Array:
    return seen.reshape(like.shape) if seen.squeeze().shape == like.squeeze().shape else seen


def first_bad_layer(layers: Sequence[TracedLayer], bits: int) -> str:
    if not (faulty := faulty_layers(layers, bits)):
        return f"none of {counted(len(layers), 'traced layer')} has more error than rounding explains"
    first, *others = faulty
    assert first.own
    node, *unseen = first.titles[::-1]
    finding = f"{node}, at tensor {first.own.detail}"
    if unseen:
        finding += f"; fused into it or untraced before it: {some(unseen, MOST_NAMES)}"
    if others:
        finding += f"; faulty too: {some([layer.titles[-1] for layer in others], MOST_NAMES)}"
    return finding
