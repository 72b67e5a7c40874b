"""The scale at which a layer adds up its result, and the gain errors of the whole factors that it uses."""

import math
from collections.abc import Mapping

import onnx_ir as ir

from tidl_regress.backends.embedded.constants import Constants, floats_of
from tidl_regress.backends.embedded.formats import Room
from tidl_regress.backends.embedded.kernels import NORMS
from tidl_regress.backends.embedded.storage import WEIGHTED, Fusion, data_inputs, is_per_channel
from tidl_regress.graphs.nodes import Node, Shape
from tidl_regress.offload.layer import Layer

JOINS = {"Add": 2, "Concat": 1, "Max": 2, "Min": 2, "Sub": 2, "Sum": 2}
"""These bring their inputs to one scale with whole factors, which have this many bits less than a value."""
_WEIGHTS_OF_ONE = {"LeakyRelu", "PRelu", "ReduceMean", "ReduceSum", "Relu"}
"""Where they stand alone, they multiply by the largest code, which stands for a little less than 1."""


class Accumulators:
    """`gains` multiplies inputs, by node and position."""

    def __init__(self, constants: Constants, scales: Mapping[ir.Value, float]) -> None:
        self._constants, self._scales = constants, scales
        self.gains: dict[tuple[Node, int], float] = {}

    def scale_of(self, fusion: Fusion, bits: int, is_asymmetric: bool, room: Room) -> float:
        """Up to a power of 2. On the way, the layer's constants are rounded."""
        layer, kind, constants = fusion.first, fusion.kind, self._constants
        scale, *others = (self._scales.get(value, 1.0) for value in fusion.inputs)
        if kind in WEIGHTED or (kind == "Mul" and not layer.constants):
            return scale * math.prod(others) * constants.round_weights(fusion, bits, is_asymmetric, room)
        if kind == "BatchNormalization":
            return scale * constants.round_batch_norm(layer, bits)
        if kind in NORMS:
            constants.round_constant(layer, 2, bits)
            return constants.round_constant(layer, 1, bits)
        if kind in {"Mul", "Div"}:
            return scale * math.prod(constants.round_constant(layer, at, bits) for at in layer.constants)
        if kind in JOINS:
            return self._join(layer, bits, is_asymmetric) or scale
        if kind in _WEIGHTS_OF_ONE and not is_asymmetric:
            self.gains[layer.node, 0] = 1 - 2.0 ** (1 - bits)
        if kind == "PRelu":
            constants.round_constant(layer, 1, bits)
        return scale * _size(layer.shape) / _size(layer.output_shape) if kind == "ReduceMean" else scale

    def reach(self, clip: Layer, ratio: float, bits: int) -> None:
        """A lone Clip's weight is chosen so that a shift gives `ratio` times its input's scale."""
        top = 2 ** (bits - 1)
        weight = ratio * 2.0 ** math.floor(math.log2(top / ratio))
        self.gains[clip.node, 0] = min(round(weight), top - 1) / weight

    def _join(self, layer: Layer, bits: int, is_asymmetric: bool) -> float | None:
        """An input that is all zeros has no say in the scale."""
        scales = {at: self._scales[v] for at, v in data_inputs(layer.node).items() if v in self._scales}
        for at in layer.constants:
            if (values := floats_of(layer, at)) is not None and values.any():
                scale = self._constants.round_constant(layer, at, bits)
                if is_per_channel(layer.constants[at]) and layer.node.op_type in {"Add", "Sub"}:
                    return min(scales.values(), default=1.0) * (127 if bits == 8 else 1)
                scales[at] = scale
        if not scales:
            return None
        common = min(scales.values()) * 2.0 ** (bits - JOINS[layer.node.op_type])
        for at, scale in () if is_asymmetric else scales.items():
            self.gains[layer.node, at] = math.floor(common / scale + 1e-6) * scale / common
        return common


def _size(shape: Shape) -> int:
    return math.prod(size or 1 for size in shape)
