"""Chooses a format for each stored tensor, from its measured range and the scales of what it is made of."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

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
from tidl_regress.backends.embedded.kernels import APPROXIMATED_AT_16_BITS, as_computed, softmax_scale
from tidl_regress.backends.embedded.ranges import Ranges, settled, span_of
from tidl_regress.backends.embedded.storage import WEIGHTED, Fusion, slices_read
from tidl_regress.backends.embedded.symmetry import (
    ASYMMETRIC_TABLES_SINCE,
    has_asymmetric_kernel,
    symmetric_tensors,
)
from tidl_regress.backends.embedded.widths import Widths
from tidl_regress.offload.layer import Layer, Setup

_HEADROOM = dict.fromkeys(("Gemm", "GlobalAveragePool", "MatMul", "ReduceMean", "ReduceSum"), 1.25)
_KEEP_SIGN = {*JOINS, "AveragePool", "GlobalAveragePool", "Mul", "Resize", "Upsample"} - {"Sub"}


class Calibration:
    """`formats` is for the tensors that are rounded anew."""

    def __init__(self, fusions: Sequence[Fusion], ranges: Ranges, setup: Setup) -> None:
        self._ranges, self._setup, self._style = ranges, setup, style_of(setup)
        self._widths = Widths.of(fusions, setup)
        self._iterations = min(setup.advanced("calibration_iterations"), 50)
        self._keeps_extremes = setup.number("accuracy_level") == 2
        self.formats: dict[ir.Value, Format] = {}
        self.approximations: dict[ir.Node, Callable[[Term], Term]] = {}
        self.saturations: dict[tuple[ir.Node, int], tuple[float, float]] = {}
        """By node and position: the bounds of an operand that the layer stores once more."""
        self._scales: dict[ir.Value, float] = {}
        """Also of the tensors that are only moved."""
        self._unsigned: set[ir.Value] = set()
        self.constants = Constants(setup, self._style)
        self.accumulators = Accumulators(self.constants, self._scales)
        self._symmetric = symmetric_tensors(fusions, self._widths) if self._style is Style.ASYMMETRIC else ()
        self._slices = {} if self._keeps_extremes else slices_read(fusions)
        made = {value for fusion in fusions for value in fusion.outputs}
        for fusion in fusions:
            for value in fusion.inputs:
                if value not in made and value not in self.formats:
                    self._store(value, self._widths.of_tensor(value))
            if fusion.only_moves_data or self._joins_one_scale(fusion):
                self._move(fusion.inputs[0], fusion.outputs)
            else:
                self._compute(fusion)

    def _joins_one_scale(self, fusion: Fusion) -> bool:
        if fusion.kind != "Concat" or fusion.first.constants:
            return False
        return len({self._scales.get(value) for value in fusion.inputs}) == 1 and self._is_rescaled(fusion)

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
        if fusion.kind in {"Div", "Sub"} and not self._keeps_extremes:
            self._saturate_second_operand(fusion.first.node, inner_bits)
        for value in fusion.outputs:
            self._store(value, bits, scale, fusion)
            if fusion.kind == "Clip" and value in self._scales:
                self.accumulators.reach(fusion.first, self._scales[value] / scale, inner_bits)

    def _saturate_second_operand(self, node: ir.Node, bits: int) -> None:
        """A table layer first stores its negative or its reciprocal, in a calibrated range like any other."""
        if (operand := node.inputs[1]) is None or operand not in self._scales or operand not in self._ranges:
            return
        frames, scale, is_sub = np.array(self._ranges[operand]), self._scales[operand], node.op_type == "Sub"
        is_rescaled = self._style is Style.ASYMMETRIC and self._setup.firmware_since(ASYMMETRIC_TABLES_SINCE)

        def form_for(low: float, high: float) -> Format | None:
            if not (extent := max(-low, high)):
                return None
            if not is_rescaled:
                return shifted(extent, True, bits, scale)
            return asymmetric(low, high, bits) if is_sub else symmetric(extent, True, bits)

        stored = partial(settled, form_for=form_for, iterations=self._iterations, grows=is_rescaled)
        if is_sub and (form := stored(-frames[:, ::-1])):
            self.saturations[node, 1] = -form.high / form.scale, -form.low / form.scale
        elif not is_sub and frames.min() > 0 and (form := stored(1 / frames[:, ::-1])):
            self.saturations[node, 1] = form.scale / form.high, float(np.finfo(np.float32).max)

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

    def _is_rescaled(self, fusion: Fusion | None) -> bool:
        """Whether its kernel reaches any scale with a multiplier. The others can only shift."""
        return self._style is Style.ASYMMETRIC and (not fusion or has_asymmetric_kernel(fusion, self._widths))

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
        bounds = _bounds(maker.layers[-1]) if maker else None
        form_for = partial(self._format_for, value, bits, scale, maker, bool(bounds))
        if bounds:
            return form_for(*bounds)
        slices = [np.array(self._ranges[x]) for x in self._slices.get(value, ()) if x in self._ranges]
        if slices and (self._is_rescaled(maker) or (maker and maker.kind in WEIGHTED)):
            return form_for(*span_of(slices, self._iterations))
        frames = np.array(self._ranges[value])
        if maker is None or self._keeps_extremes:
            return form_for(frames.min(), frames.max())
        return settled(frames, form_for, self._iterations, grows=self._is_rescaled(maker))

    def _format_for(
        self,
        value: ir.Value,
        bits: int,
        scale: float,
        maker: Fusion | None,
        is_clipped: bool,
        low: float,
        high: float,
    ) -> Format | None:
        extent = float(max(-low, high))
        if extent < np.finfo(np.float32).smallest_normal * 2**bits:
            return None
        signed = bool(low < 0) or maker is None or (not is_clipped and self._has_a_sign(maker))
        if self._is_rescaled(maker):
            if value in self._symmetric:
                return symmetric(extent, signed, bits)
            return asymmetric(float(low), float(high), bits)
        if maker and maker.kind == "Softmax":
            return with_scale(softmax_scale(maker, bits), False, bits)
        if is_clipped and self._style is not Style.POWER_OF_TWO:
            return with_scale(2 ** (bits - signed) / extent, signed, bits)
        if maker and maker.kind in _HEADROOM and not is_clipped:
            extent = float(max(-low, high * _HEADROOM[maker.kind]))
        return shifted(extent, signed, bits, scale)

    def _has_a_sign(self, maker: Fusion) -> bool:
        """A bit is kept for it, even if no value is negative."""
        if maker.layers[-1].node.op_type in {"Relu", "Sigmoid", "Softmax"}:
            return False
        if maker.kind in _KEEP_SIGN and not maker.first.constants:
            return not self._unsigned.issuperset(maker.inputs)
        return True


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
