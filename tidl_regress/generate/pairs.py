"""Every ordered pair of the operators that passes merge. Chance leaves out many that must stay apart."""

from itertools import product

from tidl_regress.generate.blocks import conv
from tidl_regress.generate.builder import Builder, Tensor
from tidl_regress.generate.operators import RECIPES
from tidl_regress.generate.recipe import BLOCKS, PLANES

_JOIN_A_CONV = "Add BatchNormalization Clip Div LeakyRelu Mul PRelu Relu Sigmoid Sub"
"""Once one of these is part of a Conv, the next operator meets another layer."""
_OTHERS = """AveragePool Concat Conv ConvTranspose GlobalAveragePool MatMul MaxPool Pad Reshape Resize Slice
    Transpose"""
_UNOPTIMISED = [11]
"""At this opset ONNX Runtime's optimiser is off, so the pair reaches TIDL as it is."""
TWICE = 6
"""Models for an operator after itself, where the result depends on both nodes' attributes."""


def _pair(g: Builder, x: Tensor, name: str) -> Tensor:
    *leader, first, second = name.split("_")
    return RECIPES[second](g, RECIPES[first](g, conv(g, x, 8) if leader else x))


for _first, _second in product(f"{_JOIN_A_CONV} {_OTHERS}".split(), repeat=2):
    _names = f"{_first}_{_second}" + f" Conv_{_first}_{_second}" * (_first in _JOIN_A_CONV.split())
    BLOCKS.of(_names, TWICE if _first == _second else 1, PLANES, _UNOPTIMISED)(_pair)
