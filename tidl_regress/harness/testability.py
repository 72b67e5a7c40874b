"""Why a model could not show a defect: its reference is in doubt, or healthy rounding would pass for one."""

from tidl_regress.backends.embedded import fixed_point_outputs
from tidl_regress.compare import LIMITS, Frames, compare
from tidl_regress.errors import gist
from tidl_regress.graphs.cpu import run_on_onnx_reference
from tidl_regress.job import Job
from tidl_regress.options import Config
from tidl_regress.targets import Target


def doubt_about(job: Job, reference: Frames) -> str | None:
    """None if onnx.reference bears the reference out."""
    try:
        second = run_on_onnx_reference(job.model, job.inputs)
    except Exception as error:
        return f"onnx.reference cannot run it ({gist(error) or type(error).__name__})"
    difference = compare(second, reference)
    return f"the two references disagree ({difference.detail})" if difference.error > LIMITS[32] else None


def excess_noise(job: Job, reference: Frames, target: Target) -> str | None:
    """None if healthy fixed point stays within a tenth of the limit."""
    nodes = {node.name or node.output[0] for node in job.model.graph.node}
    healthy = fixed_point_outputs(job.model, job.inputs, Config(target, job.options), nodes)
    difference, limit = compare(healthy, reference), LIMITS[job.options.bits]
    if difference.error > limit / 10:
        return f"healthy fixed point comes too near the limit of {limit} ({difference.detail})"
    return None
