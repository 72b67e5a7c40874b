"""The values that a tensor can hold, whatever the model's inputs are."""

import math

from tidl_regress.graphs.nodes import Node, producer
from tidl_regress.graphs.precision import AVERAGES, KEEPS_SCALE, clip_bounds, constant_operand

_ANY = (-math.inf, math.inf)
_FIXED = {
    **dict.fromkeys(["Abs", "Exp", "Sqrt"], (0, math.inf)),
    **dict.fromkeys(["Cos", "Erf", "Sin", "Tanh"], (-1, 1)),
    **dict.fromkeys(["HardSigmoid", "Sigmoid", "Softmax"], (0, 1)),
}
_LONGEST_WALK = 8
"""Without a bound, each question could walk the model."""


def input_bounds(node: Node, index: int = 0, depth: int = _LONGEST_WALK) -> tuple[float, float]:
    """The least and the most that an input can be. Infinite where the nodes before it do not say."""
    maker = producer(node, index)
    if maker is None or not depth:
        return _ANY
    if maker.op_type in KEEPS_SCALE | AVERAGES:
        low, high = input_bounds(maker, 0, depth - 1)
        return min(low, 0), max(high, 0)  # it may bring in zeros as padding
    if maker.op_type in {"Clip", "Relu"}:
        least, most = (0, math.inf) if maker.op_type == "Relu" else clip_bounds(maker) or _ANY
        low, high = input_bounds(maker, 0, depth - 1) if (least, most) != _ANY else _ANY
        return min(max(low, least), most), min(max(high, least), most)
    if maker.op_type in {"Max", "Min"} and (limit := constant_operand(maker)) is not None:
        return (float(limit.min()), math.inf) if maker.op_type == "Max" else (-math.inf, float(limit.max()))
    return _FIXED.get(maker.op_type, _ANY)
