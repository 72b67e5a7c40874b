"""Operators that move data without changing it."""

from itertools import pairwise

import onnx_ir as ir

from tidl_regress.offload.layer import BATCH, MAX_RANK, C, H, Layer, W, busy_axes
from tidl_regress.offload.rule import NARROW_MMA, Rule, Source
from tidl_regress.offload.rules.every_node import at_most_four_axes

_ZERO_PAD_ONLY = "Only constant pad mode with constant_value = 0 is supported"
_CONCAT_TYPES = {None, *(ir.DataType[name] for name in ("FLOAT", "INT8", "UINT8", "INT16", "UINT16"))}


def _permutation(transpose: Layer) -> list[int]:
    """Over all six axes, counted from the end."""
    given = transpose.attribute("perm") or range(transpose.rank)[::-1]
    return [*range(BATCH, -len(given)), *(axis - len(given) for axis in given)]


def _moves_width_far(transpose: Layer) -> bool:
    """W goes to one of the first two places, and too few axes stay together to be merged into one."""
    order = _permutation(transpose)
    kept_together = sum(second == first + 1 for first, second in pairwise([BATCH - 1, *order]))
    return W in order[:2] and kept_together < 2


def _pads_other_axes(pad: Layer) -> bool:
    if axes := pad.values(3):
        return any(pad.from_end(axis) < H for axis in axes)
    pads = pad.values(1, "pads")
    begins, ends = pads[: len(pads) // 2], pads[len(pads) // 2 :]
    return any(begins[:H] + ends[:H])


def leaves_fill_unset(pad: Layer) -> bool:
    """In a mode other than constant, the importer tests a fill value that only the model can set."""
    return pad.attribute("mode", "constant") != "constant" and not pad.values(2, "value")


RULES = (
    Rule(
        "Concat",
        "Unsupported data type",
        lambda n: n.node.outputs[0].dtype not in _CONCAT_TYPES,
        since="11.2",
        parser=True,
        needs="The data must be float32, or integers of 8 or 16 bits",
    ),
    Rule(
        "Concat",
        "Only one const input is supported",
        lambda n: len(n.constants) > 1,
        since="11.2",
        parser=True,
    ),
    Rule(
        "Concat Split",
        "Only supported across the channel axis",
        lambda n: n.axis(0) != n.from_end(1),
        Source.DOCS,
        until="9.1",
    ),
    Rule(
        "Concat",
        "Only supported across the width, height or channel axis",
        lambda n: n.axis(0) < C,
        Source.MEASURED,
        since="9.1",
        until="11_02_16_00",
    ),
    Rule(
        "Concat",
        "Not supported along the batch dimension",
        lambda n: n.axis(0) == BATCH,
        Source.DOCS,
        since="11_02_16_00",
    ),
    Rule("Split", "Variable input for split is not supported", lambda n: 1 in n.variables),
    Rule("Split", "Only supports non-batch dimension", lambda n: n.axis(0) == BATCH, since="10.0"),
    Rule(
        "Reshape",
        "Unable to find initializer at index 1 for node {name}",
        lambda n: 1 in n.variables,
        needs="The shape must be a constant",
    ),
    Rule(
        "Reshape",
        "Only default allowzero = 0 is supported",
        lambda n: n.attribute("allowzero") and 0 in n.values(1),
        since="11.2",
    ),
    Rule(
        "Reshape",
        "allowzero is not supported",
        lambda n: n.attribute("allowzero"),
        Source.DOCS,
        since="10.0",
        until="11.2",
    ),
    Rule("Squeeze Unsqueeze", "Variable input for axes is not supported", lambda n: 1 in n.variables),
    Rule(
        "Squeeze",
        "No axis given for Squeeze",
        lambda n: not n.values(1, "axes"),
        since="11.2",
        parser=True,
        needs="The axes must be stated",
    ),
    # It counts the variable inputs, so a variable shape passes beside constant data.
    Rule("Expand", "Shape tensor cannot be a variable input", lambda n: len(n.variables) > 1),
    Rule(
        "Reshape Unsqueeze Expand",
        "Number of output dimensions must be <= 6",
        lambda n: len(n.output_shape) > MAX_RANK,
        since="10.0",
    ),
    at_most_four_axes("Flatten", until="11_00_06_00"),
    Rule(
        "Transpose",
        "For firmware version < 10_01_04_00, only permutes are suported when number of dimensions > 4",
        lambda n: (
            not n.setup.firmware_since("10_01_04_00") and _permutation(n)[W] != W and busy_axes(n.shape[:-4])
        ),
        since="10.0",
    ),
    Rule(
        "Transpose",
        "Transpose over batch dimension is only supported in firmware version >= 10_01_04_00",
        lambda n: not n.setup.firmware_since("10_01_04_00") and _permutation(n)[0] != BATCH,
        since="10.0",
    ),
    Rule(
        "Transpose",
        "For inputs with more than 4 dimensions (>4D), permutations where the width dimension is mapped "
        "to either the first or second position (Dim 0 or Dim 1) in the output shape are not supported.",
        lambda n: n.setup.firmware_since("10_01_04_00") and _moves_width_far(n),
        since="11.2",
    ),
    Rule(
        "Pad",
        "Unable to find pad input intializer tensor",
        lambda n: 1 in n.variables,
        needs="The pads must be a constant",
    ),
    Rule("Pad", "Padding is only supported for width/height axes", _pads_other_axes, Source.MEASURED),
    Rule(
        "Pad",
        "Only constant pad mode is supported",
        lambda n: n.attribute("mode", "constant") != "constant",
        Source.MEASURED,
        until="11.2",
    ),
    Rule(
        "Pad",
        _ZERO_PAD_ONLY,
        lambda n: any(n.values(2, "value")) or leaves_fill_unset(n),
        since="11.2",
    ),
    Rule("Pad", _ZERO_PAD_ONLY, lambda n: n.attribute("mode", "constant") != "constant", since="11_02_12_00"),
    Rule(
        "DepthToSpace",
        "Only blocksize values of 2, 4 and 8 are supported",
        lambda n: n.attribute("blocksize") not in {2, 4, 8},
        until="11.0",
    ),
    Rule(
        "DepthToSpace",
        "AM62A & AM67A currently do not support DepthToSpace",
        lambda n: True,
        Source.DOCS,
        since="9.0",
        until="11.0",
        socs=NARROW_MMA,
    ),
)
