"""Why a model could not show a defect: its reference is in doubt, or healthy rounding would pass for one."""

from tidl_regress.compare import LIMITS, NOISE_MARGIN, Frames, compare
from tidl_regress.errors import gist
from tidl_regress.graphs.cpu import run_on_onnx_reference
from tidl_regress.harness.noise import every_node, healthy_difference
from tidl_regress.job import Job
from tidl_regress.targets import Target


def doubt_about(job: Job, reference: Frames) -> str | None:
    """None if onnx.reference bears the reference out."""
    try:
        second = run_on_onnx_reference(job.model, job.inputs)
    except Exception as error:
        return f"onnx.reference cannot run it ({gist(error) or type(error).__name__})"
    difference = compare(second, reference)
    return f"the two references disagree ({difference.detail})" if difference.error > LIMITS[32] else None


def excess_noise(job: Job, target: Target) -> str | None:
    """None if healthy fixed point is so far below the limit that it could explain no error above it."""
    difference, limit = healthy_difference(job, target, every_node(job.model)), LIMITS[job.options.bits]
    if difference.error > limit / NOISE_MARGIN:
        return f"healthy fixed point comes too near the limit of {limit} ({difference.detail})"
    return None
