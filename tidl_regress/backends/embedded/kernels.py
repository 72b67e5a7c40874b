"""What TIDL's kernels do to their results by design, besides rounding them. No defect belongs here."""

import math
from dataclasses import replace

from tidl_regress.backends.embedded.expression import Term
from tidl_regress.backends.embedded.formats import Format
from tidl_regress.backends.embedded.storage import Fusion

NORMS = frozenset({"InstanceNormalization", "LayerNormalization"})
TABLES = frozenset(
    """Abs Acos Asin Asinh Atan Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Log Mish
    Neg Pow Reciprocal Sigmoid SiLU Sin Sinh Sqrt Tan Tanh""".split()  # noqa: SIM905
)
"""The activations that are looked up or approximated."""
_ROUNDED_AT_16_BITS = frozenset(
    "Abs Exp Gelu HardSigmoid HardSwish LeakyRelu Neg Pow Reciprocal Sigmoid Tan Tanh".split()  # noqa: SIM905
)
"""The others are interpolated, with truncation."""
_GELU_SCALE = 1150
"""At 16 bits its formula with tanh is as coarse as rounding to this scale."""
_PROBABILITIES_IN_FLOAT = Format(2.0**60, 0, 2**61, gain=0.999)
"""Only their reciprocal, of 8 bits, is off."""
_TRUNCATED_FACTOR = 0.996
"""What a factor that is cut to 8 bits does to the rows that it treats worst."""
_MOST_POOLING_GAIN = 0.01
"""Over a large plane the rounded reciprocal is further off. That is a defect, and is not predicted."""


def as_computed(form: Format, fusion: Fusion, bits: int) -> Format:
    """The format of a layer's output, with its kernel's own errors."""
    kind = fusion.kind
    if _ends_a_classifier(fusion):
        return _PROBABILITIES_IN_FLOAT
    if kind in NORMS and fusion.first.constants:
        # It is rounded again after its weights, and after its bias.
        form = form.no_finer_than(form.scale / math.sqrt(3))
    if kind == "Softmax" or (kind in NORMS and bits == 8):
        return replace(form, gain=_TRUNCATED_FACTOR)
    if kind in {"AveragePool", "GlobalAveragePool"}:
        return replace(form, gain=_pooling_gain(fusion, bits))
    if kind == "Resize":
        return replace(form, carry=0.0)
    if bits == 16 and kind == "Gelu":
        return form.no_finer_than(_GELU_SCALE)
    if bits == 16 and kind in TABLES - _ROUNDED_AT_16_BITS:
        return replace(form, carry=-0.1)  # Both the table and the step between two entries are truncated.
    return form


def _for_sigmoid(x: Term) -> Term:
    """Its exp is a power of 2 times a cubic series in the rest, and so lacks the quartic term."""
    powers = x * (-1 / math.log(2))
    whole = powers.then("Relu").then("Floor") - (powers * -1).then("Relu").then("Floor")
    rest = (powers - whole) * math.log(2)
    square = rest * rest
    return x + square * square * (rest * -0.8).then("Exp") / 24


def _for_tanh(x: Term) -> Term:
    """It is flat beyond 3, and divides by a reciprocal of 8 bits. A fast sine stands in for that rounding."""
    x = x.clipped(-3, 3)
    over_slope = ((x * 2).then("Exp") - (x * -2).then("Exp")) / 4
    return x + over_slope * (x * 4099).then("Sin") * 0.002


APPROXIMATED_AT_16_BITS = {"Sigmoid": _for_sigmoid, "Tanh": _for_tanh}
"""Each gives the input for which the true function has the kernel's result."""


def _ends_a_classifier(fusion: Fusion) -> bool:
    layer = fusion.first
    is_flat = sum(size != 1 for size in layer.output_shape[layer.rank == 4 :]) == 1
    return fusion.kind == "Softmax" and is_flat and not layer.node.successors()


def softmax_scale(fusion: Fusion, bits: int) -> float:
    """It goes by the number of classes and not by the range."""
    layer = fusion.first
    shape = layer.input_shape(0)
    classes = shape[layer.attribute("axis", -1)] if shape else None
    return min(2.0**bits, 254.0 * classes) if bits == 16 and classes else 2.0**bits


def _pooling_gain(fusion: Fusion, bits: int) -> float:
    """A sum is multiplied by the reciprocal of its count, which has 12 bits, or 8 for one window."""
    layer = fusion.first
    if fusion.kind == "GlobalAveragePool":
        count = math.prod(size or 1 for size in layer.input_shape(0)[2:])
        gain = round(4096 / count) * count / 4096
    else:
        kernel, strides = (tuple(layer.attribute(name, ())) for name in ("kernel_shape", "strides"))
        count = math.prod(kernel)
        if (bits, kernel, strides) == (8, (3, 3), (2, 2)):
            return 256 // count * count / 256
        gain = 4096 // count * count / 4096
    return min(max(gain, 1 - _MOST_POOLING_GAIN), 1 + _MOST_POOLING_GAIN)
