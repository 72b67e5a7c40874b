"""Where a wrong output first went wrong: a second, traced run, held layer by layer to the CPU."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx

from tidl_regress.backends.base import Backend, Run
from tidl_regress.backends.tidl.backend import TidlBackend
from tidl_regress.backends.tidl.traces import Trace, read_trace
from tidl_regress.compare import MEASURE, Array, Difference, compare
from tidl_regress.errors import gist
from tidl_regress.files import write_whole
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.wiring import reads
from tidl_regress.harness.noise import healthy_difference
from tidl_regress.harness.subject import Subject
from tidl_regress.outcome import Kind, Outcome, Stage
from tidl_regress.targets import Target
from tidl_regress.text import some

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
    if not outcome.kind.is_over_the_limit or not (run.placement and run.placement.subgraphs):
        return
    assert outcome.limit
    if run.stage is Stage.BOARD:
        yield "first bad layer: not sought, since only host emulation is traced"
        return
    # Kept with the run, so that a cached result is not traced again.
    kept = folder / f"first-bad-layer-{MEASURE}-{outcome.limit:g}.txt"
    try:
        if not kept.exists():
            write_whole(kept, _seek(backend, subject, target, run, folder, outcome))
        finding = kept.read_text("utf-8")
    except Exception as error:  # ONNX Runtime's errors share no base class
        finding = f"not found, since {gist(error)}"
    yield f"first bad layer: {finding}"


def _seek(
    backend: TidlBackend, subject: Subject, target: Target, run: Run, folder: Path, outcome: Outcome
) -> str:
    assert outcome.limit
    # Each input's traces overwrite those of the one before, so only the worst is run.
    errors = [
        compare([seen], [right]).error for seen, right in zip(run.outputs, subject.reference, strict=True)
    ]
    model, frame = subject.job.model, subject.job.inputs[int(np.argmax(errors))]
    keep = folder / f"trace-{os.urandom(3).hex()}"
    traces = backend.trace(replace(subject.job, inputs=[frame]), target, folder, keep)

    def healthy(tensors: Sequence[str]) -> Difference:
        return healthy_difference(subject.job, target, run.placement, inputs=[frame], tensors=tensors)

    is_faulty = outcome.kind is Kind.WRONG_OUTPUT
    return first_bad_layer(model, frame, traces, outcome.limit, healthy if is_faulty else None)


def first_bad_layer(
    model: onnx.ModelProto,
    frame: Mapping[str, Array],
    traces: Sequence[Trace],
    limit: float,
    healthy: Callable[[Sequence[str]], Difference] | None = None,
) -> str:
    """With `healthy`, a tensor is not bad where rounding explains its error."""
    makers = {tensor: node for node in model.graph.node for tensor in node.output if tensor}
    traced = {tensor for trace in traces for tensor in trace.tensors}
    right = {**frame, **run_on_cpu(model, [frame], [tensor for tensor in makers if tensor in traced])[0]}
    differences = _differences(traces, right)
    if not differences:
        return "not found, since no trace matches a tensor of the model"
    over = [name for name in right if name in differences and differences[name].error > limit]
    if not over:
        return f"none of the {len(differences)} traced tensors is over the limit"
    if healthy:
        noise = healthy(over)
        over = [name for name in over if differences[name].beyond_noise(noise, limit)]
        if not over:
            return f"none of the {len(differences)} traced tensors has more error than rounding explains"
    # Inside a network, a small channel that rounding destroys is common and mostly harmless.
    bad = next(
        (name for name in over if healthy or differences[name].outputs[name].coarse_error > limit), over[-1]
    )
    if bad not in makers:
        return f"the conversion of input {differences[bad].detail}"
    node, *unseen = _since_last_trace(bad, makers, set(differences))
    finding = f"{_named(node)}, at tensor {differences[bad].detail}"
    if unseen:
        finding += f"; fused into it or untraced before it: {some([*map(_named, unseen)], MOST_NAMES)}"
    return finding


def _differences(traces: Sequence[Trace], right: Mapping[str, Array]) -> dict[str, Difference]:
    """The worst for each tensor. A trace counts only where its size leaves one tensor that it can be."""
    found = []
    for path, tensors in traces:
        size = path.stat().st_size
        fitting = {name for name in tensors if name not in right or right[name].size * 4 == size}
        if len(fitting) == 1 and (name := fitting.pop()) in right:
            seen = read_trace(path, right[name])
            found.append((name, compare([{name: seen}], [{name: right[name]}])))
    return dict(sorted(found, key=lambda pair: pair[1].error))


def _since_last_trace(
    tensor: str, makers: Mapping[str, onnx.NodeProto], traced: set[str]
) -> list[onnx.NodeProto]:
    """The tensor's node, then those before it that no trace vouches for."""
    queue, passed = [tensor], set(traced)
    for name in queue:
        for source in reads(makers[name]):
            if source in makers and source not in passed and makers[source].op_type != "Constant":
                passed.update(makers[source].output)
                queue.append(source)
    return [makers[name] for name in queue]


def _named(node: onnx.NodeProto) -> str:
    return f"{node.name or node.output[0]} ({node.op_type})"
