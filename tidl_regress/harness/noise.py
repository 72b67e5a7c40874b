"""The error that rounding alone gives a model. A wrong output is one that is far above it."""

import numpy as np
import onnx
from onnx import numpy_helper

from tidl_regress.backends.embedded.fixed_point import in_fixed_point
from tidl_regress.backends.embedded.storage import WEIGHTED
from tidl_regress.compare import Array, Difference, Frames, compare
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.meanings import meanings
from tidl_regress.job import Job
from tidl_regress.options import Config
from tidl_regress.outcome import Placement
from tidl_regress.targets import Target

NUDGE = 8
"""In units of the last place. A sum that is taken in another order is off by about as much."""


def is_quantised(job: Job, placement: Placement | None) -> bool:
    return job.options.bits != 32 and bool(placement and placement.subgraphs)


def healthy_difference(job: Job, target: Target, placement: Placement | None) -> Difference:
    """How far a healthy run with this placement is from float."""
    # Not a case's stated values: where this runtime is wrong too, its defect would pass for noise.
    exact, meant = run_on_cpu(job.model, job.inputs), meanings(job.model)
    if rounded := healthy_model(job, target, placement):
        pairs = zip(run_on_cpu(rounded, job.inputs), _lifted_scores(job, exact), strict=True)
        return compare([{**healthy, **lifted} for healthy, lifted in pairs], exact, meant)
    # Both ways, since a value that is near a tie tips over in only one.
    up, down = (compare(_nudged_run(job.model, job.inputs, way), exact, meant) for way in (1, -1))
    return Difference.worst_of({name: max(up.outputs[name], down.outputs[name]) for name in up.outputs})


def healthy_model(job: Job, target: Target, placement: Placement | None) -> onnx.ModelProto | None:
    """The model as healthy fixed point would run it. None if nothing of it is in fixed point."""
    if not (placement and is_quantised(job, placement)):
        return None
    return in_fixed_point(job.model, job.inputs, Config(target, job.options), on_c7x(job.model, placement))


def on_c7x(model: onnx.ModelProto, placement: Placement) -> set[str]:
    """By exclusion, since the optimiser may have renamed the nodes that were offloaded."""
    return set(every_node(model).offloaded).difference(placement.arm)


def every_node(model: onnx.ModelProto) -> Placement:
    return Placement((tuple(node.name or node.output[0] for node in model.graph.node),))


def _lifted_scores(job: Job, exact: Frames) -> Frames:
    """Sigmoid outputs that lie wholly below one step of the range from 0 to 1, one step higher.

    A detector was seen to give that on inputs with nothing to detect.
    """
    step = 2.0 ** (1 - job.options.bits)
    scores = {node.output[0] for node in job.model.graph.node if node.op_type == "Sigmoid"}
    faint = [name for name in scores.intersection(exact[0]) if all((x[name] < step).all() for x in exact)]
    return [{name: frame[name] + step for name in faint} for frame in exact]


def _nudged_run(model: onnx.ModelProto, inputs: Frames, way: int) -> Frames:
    """With the last places of the inputs, the weights and the results changed."""
    rng = np.random.default_rng(0)

    def nudged(data: Array) -> Array:
        if data.dtype.kind != "f":
            return data
        steps = way * NUDGE * (2 * rng.random(data.shape, np.float32) - 1)
        return np.asarray(data * (1 + steps * np.finfo(data.dtype).eps), data.dtype)

    def all_nudged(frames: Frames) -> Frames:
        return [{name: nudged(data) for name, data in frame.items()} for frame in frames]

    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    weights = {name for node in copy.graph.node if node.op_type in WEIGHTED for name in node.input}
    for tensor in copy.graph.initializer:
        if tensor.name in weights:
            tensor.CopyFrom(numpy_helper.from_array(nudged(numpy_helper.to_array(tensor)), tensor.name))
    with np.errstate(over="ignore"):
        return all_nudged(run_on_cpu(copy, all_nudged(inputs)))
