"""How unlike the channels are that one Conv hands to a depthwise one, by their weights alone."""

from dataclasses import dataclass

import numpy as np

from tidl_regress.compare import Array
from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import Node, input_value, is_depthwise, producer

_LARGEST_READ = 2**18
"""In bytes. A scan leaves larger weights on disk."""


@dataclass(frozen=True)
class ConvPair:
    first: Node
    activation: Node
    """A Relu, a HardSwish, or the Mul of the first Conv's result by a gate."""
    ranges: Array
    """An estimate for each channel of the first Conv."""
    gains: Array
    """What the depthwise Conv does to each channel's noise."""

    @classmethod
    def ending_in(cls, depthwise: Node) -> "ConvPair | None":
        activation = producer(depthwise) if is_depthwise(depthwise) else None
        if activation is None or activation.op_type not in {"Relu", "HardSwish", "Mul"}:
            return None
        if not only_reader(activation) or (first := producer(activation, 0, "Conv")) is None:
            return None
        made, gains = _lengths(first, 1), _lengths(depthwise, 1)
        bias = _lengths(first, 2) if input_value(first, 2) else np.zeros(1)
        if made is None or gains is None or bias is None or made.shape != gains.shape:
            return None
        ranges = 2 * made + bias
        return cls(first, activation, ranges, gains) if (ranges * gains).any() else None

    @property
    def needless_noise(self) -> float:
        """How many times less the worst channel's would be, if each had a scale of its own."""
        return float(self.ranges.max() * self.gains.max() / (self.ranges * self.gains).max())

    @property
    def equalising_factors(self) -> Array:
        """They give a channel the same range in both Convs. Powers of 2 change no digit of a float."""
        is_alive = self.ranges * self.gains > 0
        factors = np.sqrt(self.gains[is_alive] / self.ranges[is_alive])
        widest = (self.ranges[is_alive] * factors).max()
        found = np.ones(len(is_alive))
        found[is_alive] = np.exp2(np.round(np.log2(factors * self.ranges.max() / widest)))
        return found


def _lengths(conv: Node, index: int) -> Array | None:
    """Of each output channel's part of a constant."""
    value = input_value(conv, index)
    tensor = value.const_value if value is not None else None
    if tensor is None or not 0 < tensor.nbytes <= _LARGEST_READ or not tensor.dtype.is_floating_point():
        return None
    data = np.atleast_1d(tensor.numpy()).astype(np.float64)
    lengths: Array = np.linalg.norm(data.reshape(len(data), -1), axis=1)
    return lengths if np.isfinite(lengths).all() else None
