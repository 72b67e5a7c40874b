"""Whether a rewritten model computes what the original does.

Both run in float on one CPU, so only rounding may differ. That asks far more than `compare` does of a
quantised run, and so has a measure of its own, in which a single wrong element counts in full.
"""

import copy
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnx
from onnx.helper import make_tensor_value_info

from tidl_regress.compare import Array, Frames
from tidl_regress.errors import UserError, gist
from tidl_regress.graphs.cpu import run_on_cpu, run_on_onnx_reference, seeded_inputs
from tidl_regress.graphs.load import floats_on_disk, with_weights
from tidl_regress.graphs.shapes import real_inputs, sizes_of
from tidl_regress.scan.pieces import Piece

EXACT_LIMIT = 1e-6
"""A squared relative error that covers floats summed in another order."""
NUDGE = 1e-6
"""A relative change of the inputs that is a few units in the last place of a float32."""
NOISE_MARGIN = 16
MAX_NOISE = 1e-2
RANGES = ((-1, 1), (-16, 16), (0, 255), (-100, -1), (-0.02, 0.02))
"""Usual, saturating, pixels, all below a pad of zeros, and small."""
FRAME_COUNT = 2
SHORTEST_SLICE = 16


@dataclass(frozen=True)
class Agreement:
    error: float
    mismatch: str | None = None
    """What rounding does not explain."""


class Original:
    """A whole model, with what it makes of seeded inputs."""

    def __init__(self, model: onnx.ModelProto) -> None:
        self._loaded = _Loaded.of(model)
        for value in real_inputs(model):
            if not _is_numeric(value):
                raise UserError(
                    f"its input {value.name!r} is not a tensor of numbers, so it cannot be checked"
                )
        self._names = [value.name for value in model.graph.output if _is_numeric(value)]
        if not self._names:
            raise UserError("none of its outputs is a tensor of numbers, so it cannot be checked")
        self._inputs = seeded_inputs(model, count=FRAME_COUNT)
        try:
            self._reference = self._loaded.run(self._inputs)
        except _DoesNotRun as error:
            raise UserError(f"it does not run on the CPU, so no rewrite can be checked: {error}") from None

    def agreement(self, rewritten: onnx.ModelProto) -> Agreement:
        """Outputs may be flat on random input, and then consist of rounding. Pieces show what those hide."""
        try:
            seen = _Loaded.of(rewritten).run(self._inputs)
        except _DoesNotRun as error:
            return Agreement(math.inf, f"the result does not run: {error}")
        return _judged(self._names, seen, self._reference, lambda: self._nudged, math.inf)

    @cached_property
    def _nudged(self) -> Frames:
        return self._loaded.run(_nudged(self._inputs))


def agreement(piece: Piece) -> Agreement:
    """On inputs of its own, over each of `RANGES`."""
    try:
        before, after = with_weights(piece.before), with_weights(piece.after)
        inputs = _over_ranges({value.name: value for value in (*after.graph.input, *before.graph.input)})
        reference, seen = _run(before, inputs), _run(after, inputs)
        return _judged([piece.tensor], seen, reference, lambda: _run(before, _nudged(inputs)), MAX_NOISE)
    except (_DoesNotRun, UserError) as error:
        return Agreement(math.inf, f"{piece.tensor} cannot be checked: {error}")


def error_of(seen: Array, right: Array) -> float:
    """The worst element's, squared. Its scale is that of the faintest channel, row or column through it."""
    if not (isinstance(seen, np.ndarray) and isinstance(right, np.ndarray)):  # sequences
        return max(map(error_of, seen, right), default=0.0) if len(seen) == len(right) else math.inf
    if (seen.shape, seen.dtype) != (right.shape, right.dtype):
        return math.inf
    if np.array_equal(seen, right):
        return 0.0
    if right.dtype.kind != "f":
        return max(float(np.mean(seen != right)), 2 * EXACT_LIMIT)
    finite = np.isfinite(right)
    if not (np.isfinite(seen) == finite).all() or not np.array_equal(seen[~finite], right[~finite], True):
        return math.inf
    seen, right = (np.where(finite, data, 0).astype(np.float64) for data in (seen, right))
    power = np.square(right)
    scale = overall = power.mean()
    for axis, size in enumerate(power.shape):
        if 1 < size <= power.size / SHORTEST_SLICE:
            others = tuple(other for other in range(power.ndim) if other != axis)
            scale = np.minimum(scale, power.mean(axis=others, keepdims=True))
    # What has saturated to nearly nothing, as a Sigmoid does, has no digits of its own to compare.
    floor = max(overall * EXACT_LIMIT, EXACT_LIMIT)
    return float((np.square(seen - right) / (power + scale + floor)).max())


class _DoesNotRun(Exception):
    pass


def _judged(
    names: list[str], seen: Frames, reference: Frames, nudged: Callable[[], Frames], max_noise: float
) -> Agreement:
    """An error above the limit still passes if a nudge of the inputs does as much to the original."""
    worst = 0.0
    for at, right in enumerate(reference):
        for name in names:
            error = error_of(seen[at][name], right[name])
            if error == math.inf:
                return Agreement(error, f"{name} has another shape, type, NaN or infinity")
            if error > EXACT_LIMIT:
                noise = NOISE_MARGIN * error_of(nudged()[at][name], right[name])
                if error > min(noise, max_noise):
                    return Agreement(error, f"{name}: error {error:.2g}")
            worst = max(worst, error)
    return Agreement(worst)


def _over_ranges(inputs: dict[str, onnx.ValueInfoProto]) -> Frames:
    rng = np.random.default_rng(0)
    frames: list[dict[str, Array]] = [{} for _ in (RANGES if inputs else [None])]
    for name, value in inputs.items():
        if not _is_numeric(value):
            raise _DoesNotRun(f"{name} is not a tensor of numbers")
        dtype = onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)
        for frame, (low, high) in zip(frames, RANGES, strict=True):
            if dtype.kind == "f":
                data = rng.random(sizes_of(value), np.float32) * (high - low) + low
            else:  # bytes are data, and wider integers may be indices
                data = rng.integers(0, 256 if dtype in (np.int8, np.uint8) else 2, sizes_of(value))
            frame[name] = np.asarray(data).astype(dtype, copy=False)
    return frames


def _is_numeric(value: onnx.ValueInfoProto) -> bool:
    return value.type.tensor_type.elem_type not in {onnx.TensorProto.UNDEFINED, onnx.TensorProto.STRING}


def _nudged(frames: Frames) -> Frames:
    rng = np.random.default_rng(1)

    def nudged(data: Array) -> Array:
        step = max(NUDGE, float(np.finfo(data.dtype).eps))
        return np.asarray(data * (1 + step * rng.uniform(-1, 1, data.shape)), data.dtype)

    return [{name: nudged(x) if x.dtype.kind == "f" else x for name, x in frame.items()} for frame in frames]


@dataclass(frozen=True)
class _Loaded:
    """A model that is fed its large weights as inputs. To put them into it would copy them four times."""

    model: onnx.ModelProto
    weights: Mapping[str, Array]

    @classmethod
    def of(cls, lean: onnx.ModelProto) -> "_Loaded":
        model = copy.deepcopy(lean)
        graph, weights = model.graph, floats_on_disk(model)
        listed = {value.name for value in graph.input}
        for at in reversed(range(len(graph.initializer))):
            if (tensor := graph.initializer[at]).name in weights:
                if tensor.name not in listed:
                    graph.input.append(make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims))
                del graph.initializer[at]
        return cls(with_weights(model), weights)

    def run(self, frames: Frames) -> Frames:
        return _run(self.model, [{**frame, **self.weights} for frame in frames])


def _run(model: onnx.ModelProto, frames: Frames) -> Frames:
    if not model.graph.node and len(model.graph.initializer) == len(model.graph.output) == 1:  # folded
        return [{data.name: onnx.numpy_helper.to_array(data) for data in model.graph.initializer}] * len(
            frames
        )
    names = [value.name for value in real_inputs(model)]
    inputs = [{name: frame[name] for name in names} for frame in frames]
    try:
        try:
            return run_on_cpu(model, inputs)
        except Exception as error:
            # By default onnx writes versions that ONNX Runtime does not load yet. Its evaluator is slower.
            if not re.search("Unsupported model IR version|is under development", str(error)):
                raise
        return run_on_onnx_reference(model, inputs)
    except MemoryError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise _DoesNotRun(gist(error)) from None
