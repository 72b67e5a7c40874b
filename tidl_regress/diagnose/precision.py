"""Which layers lose the most to fixed point, why, and what meets the limit."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cache

import numpy as np
import onnx
from onnx import helper

from tidl_regress.backends.embedded.accumulators import JOINS
from tidl_regress.backends.embedded.storage import MOVE_ONLY, WEIGHTED
from tidl_regress.catalog import Catalog
from tidl_regress.compare import Array, Frames, compare
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.graphs.cpu import frames_on_cpu, run_on_cpu
from tidl_regress.graphs.meanings import meanings
from tidl_regress.graphs.nodes import label
from tidl_regress.graphs.products import macs_of
from tidl_regress.graphs.view import view
from tidl_regress.harness.layers import TracedLayer, Values
from tidl_regress.harness.noise import healthy_difference
from tidl_regress.options import Config, OptionValue
from tidl_regress.outcome import Outcome

WIDE = "advanced_options:output_feature_16bit_names_list"
SHARE_OF_LIMIT = 0.6
"""Advice aims this far below the limit, since a new calibration rounds every layer anew."""
_ASYMMETRIC: Mapping[str, OptionValue] = {"advanced_options:quantization_scale_type": 4}
_WHOLE_RANGE: Mapping[str, OptionValue] = {"accuracy_level": 2}

Errors = Mapping[str, Values]
"""What each layer adds to its tensor."""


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


@dataclass(frozen=True)
class Advice:
    options: Mapping[str, OptionValue]
    predicted: float
    wide_macs: float
    """The share of the multiply-accumulates that then run at 16 bits."""
    compiled: Outcome | None = None
    """What became of it, if it was tried."""


class Precision:
    """Adding each layer's own error to the float model gives the traced run. Leaving one out widens it."""

    def __init__(self, compiled: Compiled, catalog: Catalog) -> None:
        self._compiled, self._model = compiled, compiled.subject.job.model
        self._graph, flow = view(self._model).graph, compiled.options.flow
        self._pitfalls = [
            case
            for case in catalog.cases.values()
            if case.header.trigger == "exact"
            and any(WIDE in each.options_in(flow).tidl for each in case.variants)
        ]
        self._layers = {
            layer.tensor: layer
            for layer in compiled.layers
            if layer.due and layer.due[0].dtype == np.float32 and 0 < layer.error < np.inf
        }
        self._noisy, self._meant = _with_errors(self._model, self._layers), meanings(self._model)
        self._reference = run_on_cpu(self._model, compiled.inputs)
        self._errors = {name: _errors(layer) for name, layer in self._layers.items()}
        self._clipped = {name: _clipped(layer) for name, layer in self._layers.items()}
        self.losses = sorted(self._losses(), key=lambda loss: -loss.effect)

    def advice(self) -> list[Advice]:
        """Each is predicted to meet the limit. The cheapest comes first."""
        aim, bits = SHARE_OF_LIMIT * (self._compiled.outcome.limit or 0), self._compiled.options.bits
        free = [_WHOLE_RANGE]
        if self._compiled.target.soc.asymmetric_quantization and self._compiled.target.release.since("9.1"):
            free.insert(0, _ASYMMETRIC)
        share = self._share_of_macs(self._compiled.options.listed(WIDE)) if bits == 8 else 1.0
        found = [*self._by_options(free, aim, share), *(self._by_list(aim) if bits == 8 else ())]
        wide: list[Mapping[str, OptionValue]] = [{"tensor_bits": 16, **more} for more in ({}, _WHOLE_RANGE)]
        return found or [*self._by_options(wide, aim, 1.0)]

    def _by_list(self, aim: float) -> list[Advice]:
        """The cheaper of two lists, if either will do. Only the whole range undoes clipping."""
        none = {name: [np.zeros((), np.float32)] * len(each) for name, each in self._errors.items()}
        unclipped = {name: [*np.subtract(each, self._clipped[name])] for name, each in self._errors.items()}
        found = [*self._shortest(aim, self._errors, self._clipped, {})]
        if self._compiled.options.updated(_WHOLE_RANGE) != self._compiled.options:
            found += self._shortest(aim, unclipped, none, _WHOLE_RANGE)
        return sorted(found, key=lambda advice: advice.wide_macs)[:1]

    def _shortest(
        self, aim: float, narrow: Errors, wide: Errors, options: Mapping[str, OptionValue]
    ) -> Iterator[Advice]:
        """The fewest of the worst layers that will do, less each one that the others make needless."""

        given = set(self._compiled.options.listed(WIDE))

        def traced(chosen: Sequence[str]) -> float:
            widened = set(self.widened(chosen)) - given
            return self._error_with({name: (wide if name in widened else narrow)[name] for name in narrow})

        @cache
        def modelled(*chosen: str) -> float:
            return self._modelled({**options, WIDE: ",".join(self.widened(chosen))})

        # TI's lists have no way to quote a comma.
        ranked = [
            x.layer.tensor for x in self.losses if "," not in x.layer.tensor and x.layer.tensor not in given
        ]
        if not ranked or traced(ranked) > aim:
            return
        chosen = ranked[: _least(1, len(ranked), lambda count: traced(ranked[:count]) <= aim)]
        for name in chosen[::-1]:
            rest = [other for other in chosen if other != name]
            chosen = rest if rest and traced(rest) <= aim else chosen
        # The traces cannot know what a new calibration does, so the embedded backend must agree.
        if modelled(*chosen) > aim:
            ranked = [*dict.fromkeys([*chosen, *ranked])]
            if modelled(*ranked) > aim:
                return
            chosen = ranked[: _least(len(chosen) + 1, len(ranked), lambda n: modelled(*ranked[:n]) <= aim)]
        names, error = self.widened(chosen), max(traced(chosen), modelled(*chosen))
        yield Advice({**options, WIDE: ",".join(names)}, error, self._share_of_macs(names))

    def widened(self, chosen: Collection[str]) -> list[str]:
        """With both sides of each layer that a known case gets wrong between two widths."""
        names, compiled = self._with_joins(chosen), self._compiled
        config = Config(compiled.target, compiled.options.updated({WIDE: ",".join(names)}))
        hit = {label(node) for case in self._pitfalls for node in case.suspects(self._graph, config)}
        sides = {n for each in compiled.layers if hit & {*each.names} for n in (each.tensor, *each.sources)}
        more = sides.intersection(layer.tensor for layer in compiled.layers).difference(names)
        return self.widened({*names, *more}) if more else names

    def _with_joins(self, chosen: Collection[str]) -> list[str]:
        """With the user's own list. An 8-bit sum of unlike widths scales the wider operand to nothing."""
        names = dict.fromkeys(self._compiled.options.listed(WIDE))
        wide = {*names, *chosen}
        for layer in self._compiled.layers:
            kinds, reads_wide = {node.op_type for node in layer.nodes}, not wide.isdisjoint(layer.sources)
            if layer.tensor in chosen or (reads_wide and len(layer.sources) > 1 and kinds & JOINS.keys()):
                names[layer.tensor] = None
            if layer.tensor in names or (reads_wide and kinds <= MOVE_ONLY):
                wide.add(layer.tensor)
        return list(names)

    def _by_options(
        self, choices: Sequence[Mapping[str, OptionValue]], aim: float, share: float
    ) -> Iterator[Advice]:
        """The first that the embedded backend expects to do, allowing for how far off it is on this model."""
        given, outcome = self._compiled.options, self._compiled.outcome
        optimism = (
            max(1.0, outcome.error / outcome.healthy_error) if outcome.error and outcome.healthy_error else 1
        )
        for options in choices:
            if given.updated(options) != given and (error := optimism * self._modelled(options)) <= aim:
                yield Advice(options, error, share)
                return

    def _modelled(self, options: Mapping[str, OptionValue]) -> float:
        compiled = self._compiled
        job = replace(compiled.subject.job, options=compiled.options.updated(options))
        return healthy_difference(job, compiled.target, compiled.run.placement).error

    def _losses(self) -> Iterator[Loss]:
        none = {_error_of(name): np.zeros((), np.float32) for name in self._layers}
        worst = self._compiled.inputs[0]
        alone = [{**worst, **none, _error_of(name): errors[0]} for name, errors in self._errors.items()]
        for layer, outputs in zip(self._layers.values(), frames_on_cpu(self._noisy, alone), strict=True):
            yield Loss(layer, compare([outputs], self._reference[:1], self._meant).error, self._cause(layer))

    def _cause(self, layer: TracedLayer) -> Cause:
        whole, clipped = (float(np.square(of[layer.tensor]).mean()) for of in (self._errors, self._clipped))
        rounding = layer.step**2 / 12 * np.count_nonzero(layer.due[0]) / layer.due[0].size
        rest = Cause.WEIGHTS if any(node.op_type in WEIGHTED for node in layer.nodes) else Cause.RANGE
        return max((clipped, Cause.CLIPPED), (rounding, Cause.RANGE), (whole - clipped - rounding, rest))[1]

    def _error_with(self, left: Errors) -> float:
        frames: Frames = [
            {**frame, **{_error_of(name): errors[at] for name, errors in left.items()}}
            for at, frame in enumerate(self._compiled.inputs)
        ]
        return compare(run_on_cpu(self._noisy, frames), self._reference, self._meant).error

    def _share_of_macs(self, widened: Collection[str]) -> float:
        """A layer that reads 16 bits computes with 16 bits too."""
        macs = {node.outputs[0].name: macs_of(node) or 0 for node in self._graph}
        wide = {
            node.output[0]
            for layer in self._compiled.layers
            if not {layer.tensor, *layer.sources}.isdisjoint(widened)
            for node in layer.nodes
        }
        return sum(macs.get(name, 0) for name in wide) / (sum(macs.values()) or 1)


def _least(low: int, high: int, will_do: Callable[[int], bool]) -> int:
    """`high` is known to do."""
    return bisect_left(range(high), True, min(low, high), key=will_do)


def _errors(layer: TracedLayer) -> list[Array]:
    return [(seen - due).astype(np.float32) for seen, due in zip(layer.seen, layer.due, strict=True)]


def _clipped(layer: TracedLayer) -> list[Array]:
    """What is lost of the values that lie well beyond any in the trace."""
    low, high = np.min(layer.seen) - 2 * layer.step, np.max(layer.seen) + 2 * layer.step
    return [(due.clip(low, high) - due).astype(np.float32) for due in layer.due]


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
