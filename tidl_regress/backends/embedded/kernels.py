"""What TIDL's kernels do to their results by design, besides rounding them. No defect belongs here."""

import math
from dataclasses import replace

from tidl_regress.backends.embedded.formats import Format
from tidl_regress.backends.embedded.storage import Fusion

NORMS = frozenset({"InstanceNormalization", "LayerNormalization"})
TABLES = frozenset(
    """Abs Acos Asin Asinh Atan Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish LeakyRelu Log Mish
    Neg Pow Reciprocal Sigmoid SiLU Sin Sinh Sqrt Tan Tanh""".split()  # noqa: SIM905
)
"""The activations that are looked up or approximated."""
_EXACT_AT_16_BITS = {"Exp", "Gelu", "HardSigmoid", "HardSwish", "LeakyRelu", "Pow", "Reciprocal", "Tan"}
_FINEST_AT_16_BITS = {"Sigmoid": 400, "Tanh": 300, "Gelu": 900}
"""A short series for exp and a reciprocal of 8 bits are as coarse as rounding to these scales."""
_TRUNCATED_FACTOR = 0.996
"""What a factor that is cut to 8 bits does to the rows that it treats worst."""
_MOST_POOLING_GAIN = 0.01
"""Over a large plane the rounded reciprocal is further off. That is a defect, and is not predicted."""


def as_computed(form: Format, fusion: Fusion, bits: int) -> Format:
    """The format of a layer's output, with its kernel's own errors."""
    kind = fusion.kind
    if kind in NORMS and fusion.first.constants:
        # It is rounded again after its weights, and after its bias.
        form = form.no_finer_than(form.scale / math.sqrt(2))
    if kind == "Softmax" or (kind in NORMS and bits == 8):
        return replace(form, gain=_TRUNCATED_FACTOR)
    if kind in {"AveragePool", "GlobalAveragePool"}:
        return replace(form, gain=_pooling_gain(fusion, bits))
    if kind == "Resize":
        return replace(form, carry=0.0)
    if bits == 16 and kind in _FINEST_AT_16_BITS:
        return form.no_finer_than(_FINEST_AT_16_BITS[kind])
    if bits == 16 and kind in TABLES - _EXACT_AT_16_BITS:
        return replace(form, carry=-0.1)  # Both the table and the step between two entries are truncated.
    return form


def is_left_in_float(fusion: Fusion) -> bool:
    """A classifier's probabilities are."""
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
