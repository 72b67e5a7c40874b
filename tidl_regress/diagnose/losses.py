"""Which layers lose the most to fixed point, and why."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
import onnx
from onnx import helper

from tidl_regress.backends.embedded.storage import WEIGHTED
from tidl_regress.compare import Frames, compare
from tidl_regress.graphs.cpu import frames_on_cpu, run_on_cpu
from tidl_regress.graphs.meanings import meanings
from tidl_regress.harness.layers import TracedLayer, Values, saturation

GREATEST_EFFECT = 100.0
"""Stands for an infinite one too, so that effects can be added up."""

Effects = dict[str, float]
"""By tensor, the error that the outputs would have if that tensor alone were off."""
Stored = Callable[[TracedLayer, Values], Values]
"""What a layer stores for its right values, once those are within its range."""


class Cause(StrEnum):
    CLIPPED = "clipped by calibration"
    RANGE = "a wide range in one tensor"
    WEIGHTS = "outlying weights or biases"


@dataclass(frozen=True)
class Loss:
    layer: TracedLayer
    effect: float
    """The error that the outputs would have if this layer alone were in fixed point."""
    cause: Cause


class Losses:
    """Adds one layer's error at a time to the float model, and measures the outputs."""

    def __init__(self, model: onnx.ModelProto, inputs: Frames, layers: Sequence[TracedLayer]) -> None:
        self._layers = {
            layer.tensor: layer
            for layer in layers
            if layer.due and layer.due[0].dtype == np.float32 and 0 < layer.error < np.inf
        }
        self._inputs, self._reference = inputs, run_on_cpu(model, inputs)
        self._exact = run_on_cpu(model, inputs, list(self._layers))
        self._noisy, self._meant = _with_errors(model, self._layers), meanings(model)

    @cached_property
    def as_seen(self) -> Effects:
        return self._effects(lambda layer, due: layer.seen)

    @cached_property
    def if_wide(self) -> Effects:
        """More bits undo all but the clipping."""
        return self._effects(lambda layer, due: due)

    @cached_property
    def if_rounded(self) -> Effects:
        """With exact weights."""
        return self._effects(lambda layer, due: _on_a_grid(due, layer.step, 0.5))

    @cached_property
    def if_truncated(self) -> Effects:
        return self._effects(lambda layer, due: _on_a_grid(due, layer.step, 0))

    def ranked(self) -> list[Loss]:
        """The greatest first."""
        losses = (Loss(layer, self.as_seen[name], self._cause(name)) for name, layer in self._layers.items())
        return sorted(losses, key=lambda loss: -loss.effect)

    def _cause(self, name: str) -> Cause:
        whole, clipped, stored = self.as_seen[name], self.if_wide[name], self.if_rounded[name]
        has_weights = any(
            node.op_type in {*WEIGHTED, "BatchNormalization"} for node in self._layers[name].nodes
        )
        if has_weights and whole > 2 * stored:
            return Cause.WEIGHTS
        return Cause.CLIPPED if clipped > stored / 2 else Cause.RANGE

    def _errors(self, layer: TracedLayer, stored: Stored) -> Values:
        """It counts the clipping of the float model's values. That of inherited error goes with its cause."""
        low, high = saturation(layer.seen, layer.due, layer.step)
        low, high = low - 2 * layer.step, high + 2 * layer.step  # so much may be the weights' rounding
        due = [values.clip(low, high) for values in layer.due]
        exact = [frame[layer.tensor] for frame in self._exact]
        return [
            (got - right + true.clip(low, high) - true).astype(np.float32)
            for got, right, true in zip(stored(layer, due), due, exact, strict=True)
        ]

    def _effects(self, stored: Stored) -> Effects:
        none = {_error_of(name): np.zeros((), np.float32) for name in self._layers}
        errors = {name: self._errors(layer, stored) for name, layer in self._layers.items()}
        errors = {name: each for name, each in errors.items() if any(error.any() for error in each)}
        fed = [
            {**frame, **none, _error_of(name): error}
            for name, each in errors.items()
            for frame, error in zip(self._inputs, each, strict=True)
        ]
        outputs = frames_on_cpu(self._noisy, fed)
        effects = dict.fromkeys(self._layers, 0.0)
        for name in errors:
            found = compare([next(outputs) for _ in self._inputs], self._reference, self._meant)
            effects[name] = min(found.error, GREATEST_EFFECT)
        return effects


def _on_a_grid(frames: Values, step: float, carry: float) -> Values:
    return [np.floor(values / step + carry) * step for values in frames] if step else frames


def _error_of(tensor: str) -> str:
    return f"{tensor}:error"


def _with_errors(model: onnx.ModelProto, tensors: Collection[str]) -> onnx.ModelProto:
    """With an input for each of these tensors, which is added to it."""
    noisy = onnx.ModelProto()
    noisy.CopyFrom(model)
    graph, nodes = noisy.graph, list(noisy.graph.node)
    graph.ClearField("node")
    for node in nodes:
        made = [name for name in node.output if name in tensors]
        node.output[:] = [f"{name}:exact" if name in tensors else name for name in node.output]
        graph.node.append(node)
        for name in made:
            graph.node.append(helper.make_node("Add", [f"{name}:exact", _error_of(name)], [name]))
            graph.input.append(helper.make_tensor_value_info(_error_of(name), onnx.TensorProto.FLOAT, None))
    return noisy
