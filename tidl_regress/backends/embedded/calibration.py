"""Chooses a format for each stored tensor, from its measured range and the scales of what it is made of."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import onnx_ir as ir

from tidl_regress.backends.embedded.accumulators import JOINS, Accumulators
from tidl_regress.backends.embedded.constants import Constants, floats_of
from tidl_regress.backends.embedded.expression import Term
from tidl_regress.backends.embedded.formats import (
    ANY_SCALE,
    Format,
    Room,
    Style,
    asymmetric,
    shifted,
    symmetric,
    with_scale,
)
from tidl_regress.backends.embedded.kernels import (
    APPROXIMATED_AT_16_BITS,
    TABLES,
    as_computed,
    softmax_scale,
)
from tidl_regress.backends.embedded.storage import Fusion
from tidl_regress.backends.embedded.widths import Widths
from tidl_regress.compare import Array
from tidl_regress.offload.layer import Layer, Setup

Ranges = Mapping[ir.Value, Sequence[tuple[float, float]]]
"""The least and greatest value of a tensor in each frame."""

_HEADROOM = dict.fromkeys(("Gemm", "GlobalAveragePool", "MatMul", "ReduceMean", "ReduceSum"), 1.25)
_KEEP_SIGN = {*JOINS, "AveragePool", "GlobalAveragePool", "Mul", "Resize", "Upsample"} - {"Sub"}
_GROWTH_IF_SATURATED = 1.025
_JOINS_AND_NORMS = "Add Concat InstanceNormalization LayerNormalization Softmax Sum"
# The firmware from which a layer takes and makes asymmetric tensors, the bit width, and the layers.
_ASYMMETRIC = (
    ("0", 8, "Conv Gemm LeakyRelu MatMul"),
    ("10_01_04_00", 8, f"{_JOINS_AND_NORMS} Gelu"),
    ("11_00_08_00", 8, "SiLU"),
    ("11_00_08_00", 16, f"{_JOINS_AND_NORMS} Conv Gemm MatMul"),
    ("11_01_06_00", 8, " ".join({*TABLES, "Mul"})),
    ("11_01_06_00", 16, " ".join(TABLES)),
)


class Calibration:
    """`formats` is for the tensors that are rounded anew."""

    def __init__(self, fusions: Sequence[Fusion], ranges: Ranges, setup: Setup) -> None:
        self._ranges, self._setup, self._style = ranges, setup, style_of(setup)
        self._widths = Widths.of(fusions, setup)
        self._iterations = min(setup.advanced("calibration_iterations"), 50)
        self.formats: dict[ir.Value, Format] = {}
        self.approximations: dict[ir.Node, Callable[[Term], Term]] = {}
        self._scales: dict[ir.Value, float] = {}
        """Also of the tensors that are only moved."""
        self._unsigned: set[ir.Value] = set()
        self.constants = Constants(setup, self._style)
        self.accumulators = Accumulators(self.constants, self._scales)
        self._needs_symmetry = {
            value
            for fusion in fusions
            if self._style is Style.ASYMMETRIC and not self._may_be_asymmetric(fusion)
            for value in (*fusion.inputs, *fusion.outputs)
        }
        made = {value for fusion in fusions for value in fusion.outputs}
        for fusion in fusions:
            for value in fusion.inputs:
                if value not in made and value not in self.formats:
                    self._store(value, self._widths.of_tensor(value))
            if fusion.only_moves_data:
                self._move(fusion.inputs[0], fusion.outputs)
            else:
                self._compute(fusion)

    def _move(self, source: ir.Value, copies: Sequence[ir.Value]) -> None:
        if source in self._scales:
            self._scales.update(dict.fromkeys(copies, self._scales[source]))
        if source in self._unsigned:
            self._unsigned.update(copies)

    def _compute(self, fusion: Fusion) -> None:
        bits, inner_bits = self._widths.of_tensor(fusion.outputs[0]), self._widths.of_arithmetic(fusion)
        room = self._room_for_weights(fusion, inner_bits)
        scale = self.accumulators.scale_of(fusion, inner_bits, self._is_rescaled(fusion), room)
        if bits == 16 and fusion.kind in APPROXIMATED_AT_16_BITS:
            self.approximations[fusion.first.node] = APPROXIMATED_AT_16_BITS[fusion.kind]
        for value in fusion.outputs:
            self._store(value, bits, scale, fusion)
            if fusion.kind == "Clip" and value in self._scales:
                self.accumulators.reach(fusion.first, self._scales[value] / scale, inner_bits)

    def _room_for_weights(self, fusion: Fusion, bits: int) -> Room:
        """A symmetric Conv's bias must fit its accumulator, and a shift must reach its Clip's scale."""
        source = fusion.inputs[0]
        if fusion.kind != "Conv" or self._is_rescaled(fusion) or source not in self._scales:
            return ANY_SCALE
        room, bias, bounds = ANY_SCALE, floats_of(fusion.first, 2), _bounds(fusion.layers[-1])
        if bias is not None and bias.any() and self._setup.number("accuracy_level") != 0:
            greatest = 2.0 ** (2 * bits - 1 - (source not in self._unsigned))
            room = Room(greatest / float(np.abs(bias).max()) / self._scales[source])
        if bounds and any(bounds) and self._style is not Style.POWER_OF_TWO:
            room = replace(room, octave_of=1 / max(map(abs, bounds)) / self._scales[source])
        return room

    def _may_be_asymmetric(self, fusion: Fusion) -> bool:
        if fusion.only_moves_data:
            return self._setup.firmware_since("10_01_04_00")
        op_type, bits = fusion.kind, self._widths.of_arithmetic(fusion)
        if self._widths.rules_out_zero_points(fusion):
            return False
        if op_type == "Gemm" and self._setup.release.since("11.2"):
            return False  # Seen on a source build.
        return (op_type != "MatMul" or bool(fusion.first.constants)) and any(
            bits == width and op_type in layers.split() and self._setup.firmware_since(firmware)
            for firmware, width, layers in _ASYMMETRIC
        )

    def _is_rescaled(self, fusion: Fusion | None) -> bool:
        """Whether its kernel reaches any scale with a multiplier. The others can only shift."""
        return self._style is Style.ASYMMETRIC and (fusion is None or self._may_be_asymmetric(fusion))

    def _store(self, value: ir.Value, bits: int, scale: float = 1.0, maker: Fusion | None = None) -> None:
        """`scale` is that of the accumulator."""
        if form := self._format(value, bits, scale, maker):
            self._scales[value] = form.scale
            self._unsigned.update([value] if form.low == 0 else [])
            if maker and self._widths.narrows(maker) and not self._is_rescaled(maker):
                form = replace(form, carry=0.0)
            self.formats[value] = as_computed(form, maker, bits) if maker else form

    def _format(self, value: ir.Value, bits: int, scale: float, maker: Fusion | None) -> Format | None:
        if value not in self._ranges:
            return None
        frames = np.array(self._ranges[value])
        if maker is None or self._setup.number("accuracy_level") == 2:
            return self._format_for(frames.min(), frames.max(), value, bits, scale, maker)
        # Otherwise TIDL averages the frames' extremes, so a frame's outliers can saturate. It then measures
        # the saturated values again in each iteration, and the range shrinks further.
        low, high = frames.mean(axis=0)
        form = self._format_for(low, high, value, bits, scale, maker)
        for _ in range(self._iterations if len(frames) > 1 else 0):
            if form:
                low, high = _measured_again(frames, form, grows=self._is_rescaled(maker))
                form = self._format_for(low, high, value, bits, scale, maker)
        return form

    def _format_for(
        self, low: float, high: float, value: ir.Value, bits: int, scale: float, maker: Fusion | None
    ) -> Format | None:
        bounds = _bounds(maker.layers[-1]) if maker else None
        low, high = bounds or (low, high)
        extent = float(max(-low, high))
        if extent < np.finfo(np.float32).smallest_normal * 2**bits:
            return None
        signed = bool(low < 0) or maker is None or (not bounds and self._has_a_sign(maker))
        if self._is_rescaled(maker):
            if value in self._needs_symmetry:
                return symmetric(extent, signed, bits)
            return asymmetric(float(low), float(high), bits)
        if maker and maker.kind == "Softmax":
            return with_scale(softmax_scale(maker, bits), False, bits)
        if bounds and self._style is not Style.POWER_OF_TWO:
            return with_scale(2 ** (bits - signed) / extent, signed, bits)
        if maker and maker.kind in _HEADROOM and not bounds:
            extent = float(max(-low, high * _HEADROOM[maker.kind]))
        return shifted(extent, signed, bits, scale)

    def _has_a_sign(self, maker: Fusion) -> bool:
        """A bit is kept for it, even if no value is negative."""
        if maker.layers[-1].node.op_type in {"Relu", "Sigmoid", "Softmax"}:
            return False
        if maker.kind in _KEEP_SIGN and not maker.first.constants:
            return not self._unsigned.issuperset(maker.inputs)
        return True


def _measured_again(frames: Array, form: Format, grows: bool) -> tuple[float, float]:
    """The running mean of each frame's least and greatest value. With `grows`, saturation widens it."""
    least, most = form.low / form.scale, form.high / form.scale
    low = high = 0.0
    for count, (frame_low, frame_high) in enumerate(frames.tolist(), 1):
        low += (max(frame_low, least) - low) / count
        high += (min(frame_high, most) - high) / count
        if grows and count > 1 and frame_high >= most:
            high *= _GROWTH_IF_SATURATED
        elif grows and count > 1 and frame_low <= least:
            low *= _GROWTH_IF_SATURATED
    return low, high


def _bounds(layer: Layer) -> tuple[float, float] | None:
    """A Clip's take the place of the measured range."""
    if layer.node.op_type != "Clip":
        return None
    found = (*layer.values(1, "min"), *layer.values(2, "max"))
    return (float(found[0]), float(found[1])) if len(found) == 2 and np.abs(found).max() < 1e30 else None


def style_of(setup: Setup) -> Style:
    """A style that the target lacks is taken as the default."""
    asked = setup.advanced("quantization_scale_type")
    if asked == Style.ASYMMETRIC and setup.soc.asymmetric_quantization and setup.release.since("9.1"):
        return Style.ASYMMETRIC
    return Style.POWER_OF_TWO if asked == Style.POWER_OF_TWO else Style.FREE_SCALE
