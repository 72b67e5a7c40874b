"""Chooses a format for each stored tensor from its measured range, and rounds the weights."""

from collections.abc import Mapping, Sequence

import numpy as np
import onnx_ir as ir

from tidl_regress.backends.embedded.formats import (
    Format,
    Style,
    asymmetric,
    round_weights,
    shifted,
    symmetric,
)
from tidl_regress.backends.embedded.storage import WEIGHTED, Fusion
from tidl_regress.compare import Array
from tidl_regress.graphs.nodes import Node, is_depthwise
from tidl_regress.offload.layer import Setup

Ranges = Mapping[ir.Value, Sequence[tuple[float, float]]]
"""The least and greatest value of a tensor in each frame."""

_HEADROOM = dict.fromkeys(("Gemm", "GlobalAveragePool", "MatMul"), 1.25)
_GROWTH_IF_SATURATED = 1.025
# The firmware from which a layer takes and makes asymmetric tensors, the bit width, and the layers.
_ASYMMETRIC = (
    ("0", 8, "Conv Gemm LeakyRelu MatMul"),
    ("10_01_04_00", 8, "Add Concat LayerNormalization Softmax"),
    ("11_00_08_00", 16, "Add Concat Conv Gemm LayerNormalization MatMul Softmax"),
    ("11_01_06_00", 8, "Elu HardSigmoid HardSwish Mish Mul Sigmoid Tanh"),
)


class Calibration:
    """`formats` is for the tensors that are rounded; `weights` replaces constants, by node and position."""

    def __init__(self, fusions: Sequence[Fusion], ranges: Ranges, setup: Setup) -> None:
        self._ranges, self._setup, self._style = ranges, setup, _style(setup)
        self.formats: dict[ir.Value, Format] = {}
        self.weights: dict[tuple[Node, int], Array] = {}
        self._needs_symmetry = {
            value
            for fusion in fusions
            if self._style is Style.ASYMMETRIC and not self._may_be_asymmetric(fusion)
            for value in (*fusion.inputs, *fusion.outputs)
        }
        scales: dict[ir.Value, float] = {}
        for fusion in fusions:
            bits = self._bits(fusion, "output_feature")
            for value in fusion.inputs:
                if value not in scales:
                    scales[value] = self._store(value, bits)
            scale = scales[fusion.inputs[0]]
            if not fusion.only_moves_data:
                scale *= self._round_weights(fusion, max(bits, self._bits(fusion, "params")))
            for value in fusion.outputs:
                scales[value] = scale if fusion.only_moves_data else self._store(value, bits, scale, fusion)

    def _bits(self, fusion: Fusion, kind: str) -> int:
        widened = self._setup.lists[f"advanced_options:{kind}_16bit_names_list"]
        return 16 if fusion.is_named_in(widened) else self._setup.bits

    def _may_be_asymmetric(self, fusion: Fusion) -> bool:
        if fusion.only_moves_data:
            return self._setup.firmware_since("10_01_04_00")
        op_type, bits = fusion.first.node.op_type, self._bits(fusion, "output_feature")
        return (op_type != "MatMul" or bool(fusion.first.constants)) and any(
            bits == width and op_type in layers.split() and self._setup.firmware_since(firmware)
            for firmware, width, layers in _ASYMMETRIC
        )

    def _store(self, value: ir.Value, bits: int, scale: float = 1.0, maker: Fusion | None = None) -> float:
        """Gives a tensor its format, and returns the scale. `scale` is that of the accumulator."""
        if value not in self._ranges:
            return 1.0
        lows, highs = np.transpose(self._ranges[value])
        # TIDL averages the frames' extremes, so a frame's outliers can saturate.
        takes_extremes = self._setup.number("accuracy_level") == 2
        low, high = (lows.min(), highs.max()) if takes_extremes else (lows.mean(), highs.mean())
        if self._style is Style.ASYMMETRIC and (lows.min() < low or highs.max() > high):
            low, high = low * _GROWTH_IF_SATURATED, high * _GROWTH_IF_SATURATED
        extent = float(max(-low, high))
        if extent < np.finfo(np.float32).smallest_normal * 2**bits:
            return 1.0
        signed = bool(low < 0) or (maker is not None and maker.layers[-1].node.op_type in WEIGHTED)
        if self._style is not Style.ASYMMETRIC:
            headroom = _HEADROOM.get(maker.first.node.op_type, 1) if maker else 1
            self.formats[value] = shifted(extent * headroom, signed, bits, scale)
        elif value in self._needs_symmetry:
            self.formats[value] = symmetric(extent, signed, bits)
        else:
            self.formats[value] = asymmetric(float(low), float(high), bits)
        return self.formats[value].scale

    def _round_weights(self, fusion: Fusion, bits: int) -> float:
        """Returns their scale; 1 if there are none."""
        layer = fusion.first
        index = next((index for index in (1, 0) if index in layer.constants), None)
        if (
            layer.node.op_type not in WEIGHTED
            or index is None
            or layer.constants[index].dtype != ir.DataType.FLOAT
        ):
            return 1.0
        weights, gain = layer.constants[index].numpy(), _folded_gain(fusion)
        if not (weights.size and np.isfinite(weights).all()):
            return 1.0
        rounded, scale = round_weights(
            weights * gain, bits, self._style, self._channel_axis(fusion, weights.ndim)
        )
        self.weights[layer.node, index] = (rounded / np.where(gain, gain, 1)).astype(np.float32)
        return scale

    def _channel_axis(self, fusion: Fusion, rank: int) -> int | None:
        """The axis of the weights along which each slice has a scale of its own."""
        layer, setup = fusion.first, self._setup
        if self._style is not Style.ASYMMETRIC:
            asked = setup.number("accuracy_level") == 9 and setup.advanced("channel_wise_quantization")
            return 0 if asked and is_depthwise(layer.node) else None
        if layer.node.op_type == "ConvTranspose" or 1 not in layer.constants:
            return None
        return 0 if layer.node.op_type == "Conv" or layer.attribute("transB") else rank - 1


def _style(setup: Setup) -> Style:
    """A style that the target lacks is taken as the default."""
    asked = setup.advanced("quantization_scale_type")
    if asked == Style.ASYMMETRIC and setup.soc.asymmetric_quantization and setup.release.since("9.1"):
        return Style.ASYMMETRIC
    return Style.POWER_OF_TWO if asked == Style.POWER_OF_TWO else Style.FREE_SCALE


def _folded_gain(fusion: Fusion) -> Array:
    """What a BatchNormalization multiplies a Conv's weights by before they are rounded."""
    if [layer.node.op_type for layer in fusion.layers[:2]] != ["Conv", "BatchNormalization"]:
        return np.ones(())
    conv, norm = fusion.layers[:2]
    gain: Array = norm.constants[1].numpy() / np.sqrt(
        norm.constants[4].numpy() + norm.attribute("epsilon", 1e-5)
    )
    return gain.reshape(-1, *[1] * (len(conv.input_shape(1)) - 1))
