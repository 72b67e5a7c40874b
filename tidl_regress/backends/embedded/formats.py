"""TIDL's fixed-point number formats, and how it chooses one for a range of values."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from tidl_regress.compare import Array


class Style(IntEnum):
    """The values of `quantization_scale_type`."""

    FREE_SCALE = 0
    POWER_OF_TWO = 1
    ASYMMETRIC = 4


@dataclass(frozen=True)
class Format:
    """A real number is held as round(number * scale), saturated to the codes from `low` to `high`."""

    scale: float
    low: int
    high: int
    gain: float = 1.0
    """What the layer that makes the number multiplies it by, where it means 1."""
    carry: float = 0.5
    """What is added before the fraction is dropped. A half rounds to the nearest."""

    def no_finer_than(self, scale: float) -> "Format":
        share = min(1.0, scale / self.scale)
        return replace(
            self,
            scale=self.scale * share,
            low=math.floor(self.low * share),
            high=math.ceil(self.high * share),
        )


@dataclass(frozen=True)
class Room:
    """The scales that the rest of a layer leaves for its weights."""

    finest: float = math.inf
    octave_of: float | None = None
    """They must differ from this one by a power of 2."""

    def fitted(self, scales: Array) -> Array:
        scales, base = np.minimum(scales, self.finest), self.octave_of
        return np.asarray(base * 2 ** np.floor(np.log2(scales / base)) if base else scales)


ANY_SCALE = Room()


def shifted(extent: float, signed: bool, bits: int, accumulator_scale: float) -> Format:
    """The finest format that a shift of the accumulator can reach, so up to one bit goes unused."""
    shift = math.floor(math.log2(2 ** (bits - signed) / (extent * accumulator_scale)))
    return with_scale(accumulator_scale * 2.0**shift, signed, bits)


def with_scale(scale: float, signed: bool, bits: int) -> Format:
    top = 2 ** (bits - signed)
    return Format(scale, -top * signed, top - 1)


def symmetric(extent: float, signed: bool, bits: int) -> Format:
    return with_scale((2 ** (bits - signed) - 1) / extent, signed, bits)


def asymmetric(low: float, high: float, bits: int) -> Format:
    """Every code is used. The zero point shows as an offset of both end codes."""
    low, high, steps = min(low, 0.0), max(high, 0.0), 2**bits - 1
    scale = steps / (high - low)
    top = round(high * scale)
    return Format(scale, top - steps, top)


def round_weights(
    weights: Array, bits: int, style: Style, channel_axis: int | None, room: Room = ANY_SCALE
) -> tuple[Array, float]:
    """The nearest weights that TIDL can hold, and their scale (the coarsest, if each channel has its own)."""
    others = tuple(axis for axis in range(weights.ndim) if axis != channel_axis)
    largest = np.abs(weights).max(others, keepdims=True).astype(np.float64)
    largest[largest == 0] = 1
    if style is Style.POWER_OF_TWO:
        largest = 2 ** np.ceil(np.log2(largest))
    top = 2 ** (bits - 1)
    scale = room.fitted((top - 1 if style is Style.ASYMMETRIC else top) / largest)
    codes = np.trunc(weights * scale + np.copysign(0.5, weights)).clip(-top, top - 1)
    return codes / scale, float(scale.min())
