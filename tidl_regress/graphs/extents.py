"""What a node does to each axis, in whichever form its opset states it."""

import math
from dataclasses import dataclass
from itertools import pairwise

from tidl_regress.graphs.nodes import Node, attribute, constant, input_shape


@dataclass(frozen=True)
class Cut:
    """The bounds of a Slice as the model gives them, and the size of their axis."""

    start: int
    end: int
    size: int


def operand(node: Node, name: str, index: int) -> tuple[int, ...]:
    """Integers that older opsets give as an attribute and newer ones as an input; empty if not constant."""
    values = constant(node, index)
    return tuple(attribute(node, name, ()) if values is None else values.ravel().tolist())


def pads_plane_only(node: Node) -> bool:
    """Whether a Pad is in constant mode and changes no axis but the last two, as TIDL requires."""
    rank, pads = len(input_shape(node)), operand(node, "pads", 1)
    axes = operand(node, "axes", 3) or tuple(range(rank))
    if not rank or len(pads) != 2 * len(axes) or attribute(node, "mode", "constant") != "constant":
        return False
    return all(axis % rank >= rank - 2 for axis, pad in zip(axes * 2, pads, strict=True) if pad)


def single_cut(node: Node) -> Cut | None:
    """None unless a Slice has constant bounds and a step of 1 on one axis of known size, as TIDL requires."""
    shape, starts, ends = input_shape(node), operand(node, "starts", 1), operand(node, "ends", 2)
    if not shape or len(starts) != 1 or len(ends) != 1 or operand(node, "steps", 4) not in {(), (1,)}:
        return None
    axis = (operand(node, "axes", 3) or (0,))[0]
    return Cut(starts[0], ends[0], shape[axis % len(shape)])


def cut_axis(node: Node) -> int | None:
    """The axis, from the end, of a Split, a plain Slice, or a Gather of neighbouring constant indices."""
    if not (rank := len(input_shape(node))):
        return None
    if node.op_type == "Slice":
        return (operand(node, "axes", 3) or (0,))[0] % rank - rank if single_cut(node) else None
    indices = operand(node, "indices", 1) if node.op_type == "Gather" else ()
    is_run = bool(indices) and all(after == before + 1 for before, after in pairwise(indices))
    return int(attribute(node, "axis", 0)) % rank - rank if is_run or node.op_type == "Split" else None


def planes_before_axis(node: Node) -> int:
    """How many times a Gather repeats its work: the product of the sizes before its axis."""
    return math.prod(input_shape(node)[: attribute(node, "axis", 0)])
