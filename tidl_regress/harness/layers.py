"""Tells each layer's own error from what it inherits, by running its nodes from its traced inputs."""

import copy
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import onnx
from onnx import helper
from onnx.numpy_helper import from_array

from tidl_regress.backends.embedded.bias_calibration import share_taken_back
from tidl_regress.compare import LIMITS, NOISE_MARGIN, Array, Distance, Frames, compare
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.meanings import meanings
from tidl_regress.graphs.wiring import reads, varying
from tidl_regress.offload.layer import Setup
from tidl_regress.options import Config

Values = Sequence[Array]
"""A tensor in each frame."""
Traced = Mapping[str, Sequence[Values]]
"""For each tensor, all that was written under its name. Each has its shape, unless the size is another."""

FLOORS = {**LIMITS, 32: 1e-6}
"""A layer with less error of its own is never accused."""
STEPS_OFF = 1.25
"""Rounded and calibrated biases shift a healthy layer by about this many steps of its format."""
MOST_CLIPPED = 1 / 4
"""Of a tensor's greatest value, by a healthy calibration."""
OUTLIERS = 0.01
"""So small a share of its values may be cut off by any amount."""
MOST_BIAS_LOST = 0.49
"""At 8 bits a bias is scaled by a whole factor. That is rounded down, at worst from nearly 2 to 1."""
FLOAT_STEP = 2.0**-23
"""The CPU's own Sigmoid is no more exact than this, however small its values are."""
GARBAGE = 1.0
"""With so much inherited error, a layer's values lie outside what it was calibrated for."""
BORNE_OUT = 2
"""A layer did read a trace, if it has this many times more error without it."""
_FIXED_SCALE = frozenset({"HardSigmoid", "Sigmoid", "Softmax"})
"""Their format spans 0 to 1, however small their values are."""
_BIASES = {"Add": (0, 1), "BatchNormalization": (2, 3), "Conv": (2,)}
"""The inputs that make up a layer's bias, where they are constant."""


@dataclass(frozen=True, eq=False)
class TracedLayer:
    """The nodes between one traced tensor and those before it. Errors are by the whole tensor's scale."""

    tensor: str
    nodes: Sequence[onnx.NodeProto]
    """In the model's order. The last one makes the tensor."""
    sources: Sequence[str]
    seen: Values = field(repr=False)
    due: Values = field(repr=False)
    """What the CPU makes of the traced sources. Empty if that is not known."""
    own: Distance | None
    inherited: float | None
    healthy: float
    """The own error that healthy fixed point is predicted to give it."""
    step: float = 0.0
    """Between two neighbouring values of its format."""

    @property
    def error(self) -> float:
        return self.own.coarse_error if self.own else 0.0

    @property
    def names(self) -> list[str]:
        return [node.name or node.output[0] for node in self.nodes]

    @property
    def titles(self) -> list[str]:
        return [f"{name} ({node.op_type})" for name, node in zip(self.names, self.nodes, strict=True)]

    def is_faulty(self, floor: float) -> bool:
        return self.error > max(floor, NOISE_MARGIN * self.healthy)


def examine(
    model: onnx.ModelProto, inputs: Frames, traced: Traced, rounded: onnx.ModelProto | None, config: Config
) -> list[TracedLayer]:
    """In the model's order. `rounded` is the model in healthy fixed point, unless it runs in float."""
    with np.errstate(all="ignore"):  # a stale trace holds anything
        return _Examination(model, inputs, traced, rounded, config).layers()


def faulty_layers(layers: Sequence[TracedLayer], bits: int) -> list[TracedLayer]:
    """In fixed point, a layer that a faulty one has fed with garbage cannot be judged."""
    faulty = [layer for layer in layers if layer.is_faulty(FLOORS[bits])]
    return faulty[:1] + [layer for layer in faulty[1:] if bits == 32 or (layer.inherited or 0) < GARBAGE]


class _Examination:
    def __init__(
        self,
        model: onnx.ModelProto,
        inputs: Frames,
        traced: Traced,
        rounded: onnx.ModelProto | None,
        config: Config,
    ) -> None:
        self._bits, self._taken_back = config.bits, share_taken_back(Setup.of(config))
        self._model, self._traced, self._meant = model, traced, meanings(model)
        self._makers = {name: at for at, node in enumerate(model.graph.node) for name in node.output if name}
        self._weights = {tensor.name: tensor for tensor in model.graph.initializer}
        self._nodes, self._signals = list(model.graph.node), varying(model.graph.node, inputs[0])
        self._order = [name for name in self._makers if name in traced and name in self._signals]
        given = _by_tensor(inputs)
        self._exact = given | _by_tensor(run_on_cpu(model, inputs, self._order))
        self._healthy = given | _by_tensor(run_on_cpu(rounded, inputs, self._order)) if rounded else None
        self._seen = given | {name: self._nearest(name, self._exact[name]) for name in self._order}

    def layers(self) -> list[TracedLayer]:
        outputs, found = {output.name for output in self._model.graph.output}, []
        for tensor in self._order:
            layer = self._layer(tensor)
            if tensor in outputs or not layer.is_faulty(FLOORS[self._bits]) or self._is_borne_out(tensor):
                found.append(layer)
            else:
                del self._seen[tensor]
        return found

    def _is_borne_out(self, tensor: str) -> bool:
        """A trace can lie: a global pool's is stale, and merged layers keep one name. Its readers tell."""
        readers = [name for name in self._order if name in self._seen and tensor in self._walk(name)[1]]
        if not self._fits(tensor):
            return not all(map(self._fits, readers))
        return any(self._misfit(name, without=tensor) > BORNE_OUT * self._misfit(name) for name in readers)

    def _misfit(self, tensor: str, without: str = "") -> float:
        """A layer's own error by no scale, since a false trace would change the scale too."""
        due = self._due(*self._walk(tensor, without), tensor)
        if any(got.size != right.size for got, right in zip(self._seen[tensor], due, strict=False)):
            return math.inf
        pairs = zip(self._seen[tensor], due, strict=False)
        squares = sum(np.square(got.ravel().astype(float) - right.ravel()).sum() for got, right in pairs)
        return math.inf if math.isnan(squares) else float(squares)

    def _due(self, nodes: Sequence[onnx.NodeProto], sources: Sequence[str], tensor: str) -> Values:
        """Empty if the traces are not fit to run on."""
        try:
            return self._run(nodes, sources, tensor, self._seen) if all(map(self._fits, sources)) else ()
        except Exception:  # a traced index may be out of range, and ONNX Runtime's errors share no base class
            return ()

    def _layer(self, tensor: str) -> TracedLayer:
        nodes, sources = self._walk(tensor)
        signals = [node for node in nodes if not self._signals.isdisjoint(node.output)]
        layer = TracedLayer(tensor, signals, sources, self._seen[tensor], (), None, None, 0.0)
        if not (due := self._due(nodes, sources, tensor)):
            return layer
        seen = self._seen[tensor] = self._nearest(tensor, due)
        layer = replace(
            layer,
            seen=seen,
            due=due,
            own=self._distance(tensor, seen, due),
            inherited=self._distance(tensor, due, self._exact[tensor]).coarse_error,
        )
        if not self._healthy:
            blurred = [x + FLOAT_STEP for x in due] if layer.nodes[-1].op_type in _FIXED_SCALE else due
            return replace(layer, healthy=self._distance(tensor, blurred, due).coarse_error)
        predicted = self._healthy[tensor], self._run(nodes, sources, tensor, self._healthy)
        # TIDL may have chosen a coarser format than was predicted, and the trace shows which.
        step = self._step(layer)
        shifted = [values + STEPS_OFF * step * (values != 0) for values in due] if step else due, due
        excused = _saturated(seen, due, self._exact[tensor], step), self._with_calibrated_bias(layer)
        pairs = predicted, shifted, *((values, due) for values in excused)
        layer = replace(layer, healthy=max(self._distance(tensor, *x).coarse_error for x in pairs), step=step)
        if self._bits == 8 and layer.is_faulty(FLOORS[8]) and math.isfinite(layer.error):
            short = self._distance(tensor, self._with_short_bias(layer, nodes), due).coarse_error
            return replace(layer, healthy=max(layer.healthy, short))
        return layer

    def _with_calibrated_bias(self, layer: TracedLayer) -> Values:
        """`due`, moved as calibration moves a bias: against the shift that each channel inherits."""
        exact, has_bias = self._exact[layer.tensor], any(node.op_type in _BIASES for node in layer.nodes)
        is_one_shape = len({values.shape for values in (*exact, *layer.due)}) == 1
        if not (has_bias and is_one_shape and layer.due[0].dtype.kind == "f"):
            return layer.due
        shifts = np.nan_to_num(np.subtract(exact, layer.due), posinf=0, neginf=0)
        shift = shifts.mean(axis=(0, *range(3, shifts.ndim)), keepdims=True)[0]
        return [values + self._taken_back * shift for values in layer.due]

    def _with_short_bias(self, layer: TracedLayer, nodes: Sequence[onnx.NodeProto]) -> Values:
        """`due`, less the share of its bias that the trace lacks, if a whole factor can lose that much."""
        halved = [*_with_half_the_bias(nodes, self._signals)]
        if len(halved) == len(nodes) or not (less := self._due(halved, layer.sources, layer.tensor)):
            return layer.due
        way = np.subtract(less, layer.due) * 2
        lost = (way * np.subtract(layer.seen, layer.due)).sum() / np.square(way).sum()
        return [*(layer.due + lost * way)] if 0 < lost <= MOST_BIAS_LOST else layer.due

    def _step(self, layer: TracedLayer) -> float:
        levels = np.unique(layer.seen[0])
        if layer.due[0].dtype.kind != "f" or not (levels.size and np.isfinite(levels).all()):
            return 0.0
        # Few values may lie far apart by chance. A format that calibration chose is at least a quarter full.
        coarsest = float(np.abs(levels).max()) / 2 ** (self._bits - 3)
        step = float(np.diff(levels).min(initial=coarsest))
        return max(step, 2.0 ** (1 - self._bits)) if layer.nodes[-1].op_type in _FIXED_SCALE else step

    def _walk(self, tensor: str, without: str = "") -> tuple[list[onnx.NodeProto], list[str]]:
        """The nodes that make it, back to the traced tensors that they read."""
        queue = [tensor]
        sources: dict[str, None] = {}
        for made in queue:
            for name in reads(self._nodes[self._makers[made]]):
                if name in self._seen and name != without:
                    sources[name] = None
                elif name in self._makers and name not in queue:
                    queue.append(name)
        return [self._nodes[at] for at in sorted({self._makers[name] for name in queue})], list(sources)

    def _run(
        self,
        nodes: Sequence[onnx.NodeProto],
        sources: Sequence[str],
        tensor: str,
        known: Mapping[str, Values],
    ) -> Values:
        # A node with two outputs may be run again for the second, when the first is a source.
        fed = [name for name in sources if not any(name in node.output for node in nodes)]
        types = {name: self._exact[name][0].dtype for name in fed}
        graph = helper.make_graph(
            nodes,
            "layer",
            [helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(types[n]), None) for n in fed],
            [onnx.ValueInfoProto(name=tensor)],
            [self._weights[n] for n in {n for node in nodes for n in reads(node)} if n in self._weights],
        )
        part = helper.make_model(
            graph, ir_version=max(self._model.ir_version, 4), opset_imports=self._model.opset_import
        )
        frames = [{n: known[n][at].astype(types[n]) for n in fed} for at in range(len(known[tensor]))]
        return [frame[tensor] for frame in run_on_cpu(part, frames)]

    def _nearest(self, tensor: str, right: Values) -> Values:
        """A tensor is traced on both sides of a conversion, and one side may be in another layout."""
        first, *others = self._traced[tensor]
        if not others:
            return first
        return min((first, *others), key=lambda seen: self._distance(tensor, seen, right).coarse_error)

    def _distance(self, tensor: str, seen: Values, right: Values) -> Distance:
        """Of the worst frame, so that a layer's error does not depend on how many were traced."""
        found = [
            compare([{tensor: got}], [{tensor: due}], self._meant).outputs[tensor]
            for got, due in zip(seen, right, strict=True)
        ]
        return max(found, key=lambda each: math.inf if math.isnan(each.coarse_error) else each.coarse_error)

    def _fits(self, tensor: str) -> bool:
        return [got.shape for got in self._seen[tensor]] == [right.shape for right in self._exact[tensor]]


def _with_half_the_bias(
    nodes: Sequence[onnx.NodeProto], signals: Collection[str]
) -> Iterator[onnx.NodeProto]:
    for node in map(copy.deepcopy, nodes):
        for at, name in enumerate(node.input):
            if (
                at in _BIASES.get(node.op_type, ())
                and node.output[0] in signals
                and name
                and name not in signals
            ):
                node.input[at] = halved = f"{node.output[0]}:bias{at}"
                yield helper.make_node(
                    "Constant", [], [f"{halved}:half"], value=from_array(np.array(0.5, "f"))
                )
                yield helper.make_node("Mul", [name, f"{halved}:half"], [halved])
        yield node


def saturation(seen: Values, due: Values, step: float) -> tuple[float, float]:
    """The ends of a layer's range. One that its values do not pass is infinite, since no trace shows it."""
    low, high = min(float(x.min()) for x in seen), max(float(x.max()) for x in seen)
    return (
        low if step and any(x.min() < low - 2 * step for x in due) else -math.inf,
        high if step and any(x.max() > high + 2 * step for x in due) else math.inf,
    )


def _saturated(seen: Values, due: Values, exact: Values, step: float) -> Values:
    """`due`, less the peaks that calibration has cut off, if the trace shows that it has cut off no more.

    Calibration sees the `exact` values. Inherited error may carry `due` far beyond those.
    """
    if not step or any(got.shape != right.shape for got, right in zip(seen, due, strict=True)):
        return due
    got, right, in_float = (np.concatenate([x.ravel() for x in each]) for each in (seen, due, exact))
    low, high = saturation(seen, due, step)

    def is_mild(values: Array) -> bool:
        lost = np.abs(values.clip(low, high) - values)
        return bool(lost.max() <= MOST_CLIPPED * np.abs(values).max() or np.mean(lost > 0) <= OUTLIERS)

    cut = right.clip(low, high)
    is_flat = np.allclose(got[cut != right], cut[cut != right], atol=2 * step)
    return [x.clip(low, high) for x in due] if is_flat and (is_mild(right) or is_mild(in_float)) else due


def _by_tensor(frames: Frames) -> dict[str, Values]:
    return {name: [frame[name] for frame in frames] for name in frames[0]}
