"""Runs a model and its rewritten form on the same inputs."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import onnx

from tidl_regress.compare import Array, Difference, Frames, compare
from tidl_regress.errors import UserError, gist
from tidl_regress.graphs.cpu import run_on_cpu, run_on_onnx_reference, seeded_inputs
from tidl_regress.graphs.shapes import sizes_of

EXACT_LIMIT = 1e-6
"""A normalised error that covers floats summed in another order."""
NUDGE = 1e-6
"""A relative change of the inputs that is a few units in the last place of a float32."""
NOISE_MARGIN = 16
MAX_NOISE = 1e-2
FRAME_COUNT = 2
PROBE_ELEMENTS = 2**24


@dataclass(frozen=True)
class Agreement:
    worst: Difference
    mismatch: Difference | None
    """The worst difference that rounding does not explain."""


def agreement(original: onnx.ModelProto, rewritten: onnx.ModelProto, probes: Sequence[str] = ()) -> Agreement:
    """In the outputs, and in the inner tensors `probes`.

    On random input a trained network's outputs can be flat. They would then hide a wrong layer, hence the
    probes; and they consist of rounding, hence a limit that grows with the original's own noise.
    """
    names = _watched(original, rewritten, probes)
    unrunnable = "it does not run on the CPU, so no rewrite can be checked"
    inputs = seeded_inputs(original, count=FRAME_COUNT)
    reference = _run(original, names, inputs, unrunnable)
    seen = _run(rewritten, names, inputs, "nothing was written, since the result does not run on the CPU")
    found = {name: _difference(name, seen, reference) for name in names}
    if suspect := [name for name in names if found[name].error > EXACT_LIMIT]:
        nudged = _run(
            original, suspect, [{n: _nudged(x) for n, x in frame.items()} for frame in inputs], unrunnable
        )
        noise = {name: NOISE_MARGIN * _difference(name, nudged, reference).error for name in suspect}
        suspect = [name for name in suspect if found[name].error > min(noise[name], MAX_NOISE)]
    worst_first = sorted(names, key=lambda name: -found[name].error)
    return Agreement(found[worst_first[0]], next((found[n] for n in worst_first if n in suspect), None))


def _watched(original: onnx.ModelProto, rewritten: onnx.ModelProto, probes: Sequence[str]) -> list[str]:
    """The outputs that are numbers, and as many of the probes as fit."""
    kept, room = _tensors(rewritten), PROBE_ELEMENTS
    for value in original.graph.input:
        if not _is_numeric(value):
            raise UserError(f"its input {value.name!r} is not a tensor of numbers, so it cannot be checked")
    names = [value.name for value in original.graph.output if _is_numeric(value)]
    for name in probes:
        sizes = sizes_of(kept[name]) if name in kept and _is_numeric(kept[name]) else None
        if sizes and name not in names and math.prod(sizes) <= room:
            names.append(name)
            room -= math.prod(sizes)
    if not names:
        raise UserError("none of its outputs is a tensor of numbers, so it cannot be checked")
    return names


def _is_numeric(value: onnx.ValueInfoProto) -> bool:
    return value.type.tensor_type.elem_type not in {onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING}


def _tensors(model: onnx.ModelProto) -> dict[str, onnx.ValueInfoProto]:
    return {value.name: value for value in (*model.graph.value_info, *model.graph.output)}


def _difference(name: str, seen: Frames, reference: Frames) -> Difference:
    if (seen[0][name].shape, seen[0][name].dtype) != (reference[0][name].shape, reference[0][name].dtype):
        return Difference(math.inf, f"{name} has another shape or type", wrong_shape=True)
    return compare(seen, [{name: frame[name]} for frame in reference])


def _nudged(data: Array) -> Array:
    if data.dtype.kind != "f":
        return data
    step = max(NUDGE, float(np.finfo(data.dtype).eps))
    return np.asarray(data * (1 + step * np.random.RandomState(1).uniform(-1, 1, data.shape)), data.dtype)


def _values(model: onnx.ModelProto, names: list[str], inputs: Frames) -> Frames:
    try:
        return run_on_cpu(model, inputs, names)
    except Exception as error:
        # By default onnx writes versions that ONNX Runtime does not load yet. Its own evaluator is slower.
        if not re.search("Unsupported model IR version|is under development", str(error)):
            raise
    return run_on_onnx_reference(model, inputs, names)


def _run(model: onnx.ModelProto, names: list[str], inputs: Frames, on_failure: str) -> Frames:
    try:
        return _values(model, names, inputs)
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise UserError(f"{on_failure}: {gist(error)}") from None
