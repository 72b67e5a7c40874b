"""With scale type 4: which layers have an asymmetric kernel, and which tensors keep a zero point of 0."""

from collections.abc import Sequence

import onnx_ir as ir

from tidl_regress.backends.embedded.kernels import NORMS, TABLES
from tidl_regress.backends.embedded.storage import Fusion, is_per_channel
from tidl_regress.backends.embedded.widths import Widths
from tidl_regress.graphs.precision import is_vector_gemm

ASYMMETRIC_TABLES_SINCE = "11_01_06_00"
_JOINS_AND_NORMS = {"Add", "Concat", "Softmax", "Sub", "Sum", *NORMS}
_PRODUCTS = {"Conv", "Gemm", "MatMul"}
# The firmware from which a layer takes and makes asymmetric tensors, the bit width, and the layers.
_ASYMMETRIC = (
    ("0", 8, {*_PRODUCTS, "LeakyRelu"}),
    ("10_01_04_00", 8, {*_JOINS_AND_NORMS, "Gelu"}),
    ("11_00_08_00", 8, {"SiLU"}),
    ("11_00_08_00", 16, _JOINS_AND_NORMS | _PRODUCTS),
    (ASYMMETRIC_TABLES_SINCE, 8, {*TABLES, "Mul"}),
    (ASYMMETRIC_TABLES_SINCE, 16, {*TABLES}),
)


def has_asymmetric_kernel(fusion: Fusion, widths: Widths) -> bool:
    layer, kind = fusion.first, fusion.kind
    if fusion.only_moves_data:
        return layer.setup.firmware_since("10_01_04_00")
    if widths.rules_out_zero_points(fusion) or (kind in {"Gemm", "MatMul"} and 1 not in layer.constants):
        return False
    if is_vector_gemm(layer.node) and layer.setup.release.since("11.2"):
        return False
    if kind in {"Add", "Mul", "Sub"} and any(map(is_per_channel, layer.constants.values())):
        return False  # It becomes a BatchNormalization.
    if kind == "ConvTranspose" and set(layer.attribute("strides", ())) <= {1}:
        kind = "Conv"
    return any(
        widths.of_arithmetic(fusion) == bits and kind in kinds and layer.setup.firmware_since(firmware)
        for firmware, bits, kinds in _ASYMMETRIC
    )


def symmetric_tensors(fusions: Sequence[Fusion], widths: Widths) -> set[ir.Value]:
    """A subgraph's inputs and outputs are among them, since its conversions have no zero point."""
    read = {value for fusion in fusions for value in fusion.inputs}
    made = {value for fusion in fusions for value in fusion.outputs}
    inside = {layer.node for fusion in fusions for layer in fusion.layers}
    leaving = {value for value in made if value.is_graph_output() or not inside.issuperset(value.consumers())}
    found = (read ^ made) | leaving
    for fusion in reversed(fusions):
        passes_it_on = fusion.only_moves_data and not found.isdisjoint(fusion.outputs)
        if passes_it_on or not has_asymmetric_kernel(fusion, widths):
            found.update(fusion.inputs, fusion.outputs)
        elif fusion.kind in {*NORMS, "Softmax"}:
            found.update(fusion.outputs)
    return found
