"""The groups of nodes that TIDL's importer replaces by one layer.

Each function is as loose as the importer, which mostly looks at node types alone. It is asked about the
group's last node, and gives the nodes in order, or an empty list.
"""

import math
from collections.abc import Iterator

import numpy as np

from tidl_regress.graphs.affine import computes, is_affine, source
from tidl_regress.graphs.extents import cut_axis, single_cut
from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import (
    Node,
    constant,
    consumers,
    input_shape,
    output_shape,
    producer,
    variable_inputs,
)
from tidl_regress.graphs.tensors import constant_layout

ELEMENTWISE = ("Add", "Sub", "Mul", "Div", "Max", "Min", "Sum")
_AFFINE = "affine"


def silu(last: Node) -> list[Node]:
    for gate, other in _operands(last, "Mul"):
        if gate.op_type == "Sigmoid" and (given := gate.inputs[0]) is not None:
            maker = given.producer()
            if last.inputs[other] is given or (maker is not None and last.inputs[other] in maker.outputs):
                return [gate, last]
    return []


def swish(last: Node) -> list[Node]:
    """With a factor that is one number, but stored as a larger tensor. A scalar is not matched."""
    for gate, other in _operands(last, *ELEMENTWISE):
        if found := _chain(gate, "Mul", "Sigmoid"):
            factors = [constant(found[0], at) for at in (0, 1) if constant_layout(found[0], at) == "other"]
            is_uniform = any(data is not None and np.ptp(data) == 0 for data in factors)
            is_own = variable_inputs(found[0]) == [last.inputs[other]]
            if is_uniform and is_own and input_shape(last, other) == output_shape(last):
                return [*found, last]
    return []


def gelu(last: Node) -> list[Node]:
    product = source(last) if is_affine(last) else None
    for shifted, other in _operands(product, *ELEMENTWISE):
        if product is not None and (found := _chain(shifted, _AFFINE, "Erf", _AFFINE)):
            maker = source(found[0])
            if product.inputs[other] is (maker.outputs if maker else variable_inputs(found[0]))[0]:
                return [*found, product, last]
    return []


def is_in_gelu(step: Node) -> bool:
    """Whether an affine node is a step of one. The fused layer does not use its constant."""
    last: Node | None = step
    for _ in range(5):
        if last is None or step in gelu(last):
            return last is not None
        last = only_reader(last)
    return False


def is_true_gelu(nodes: list[Node]) -> bool:
    scaled, _, shifted, product, halved = nodes
    is_product = product.op_type == "Mul" and variable_inputs(scaled)[0] in product.inputs
    steps = (scaled, math.sqrt(0.5), 0), (shifted, 1, 1), (halved, 0.5, 0)
    return is_product and all(computes(*step) for step in steps)


def layer_norm(last: Node) -> list[Node]:
    for root, _ in _operands(last, "Div"):
        if found := _chain(root, "Sub", "Pow", "ReduceMean", _AFFINE, "Sqrt"):
            for mean, _ in _operands(found[0], "Sub"):
                if mean.op_type == "ReduceMean":
                    return [mean, *found, last]
    return []


def ends_layer_norm(last: Node | None) -> bool:
    """Whether it is a LayerNormalization, or the Add after the Mul that scales a spelt-out one."""
    found = _chain(last, "Div", "Mul", "Add")
    is_spelt_out = bool(found and layer_norm(found[0])) and all(
        len(variable_inputs(n)) == 1 for n in found[1:]
    )
    return is_spelt_out or bool(_chain(last, "LayerNormalization"))


def logit(last: Node) -> list[Node]:
    """The first Clip, the Clip of its result, the Sub, the Clip of that, the Div and the Log."""
    ratio = source(last) if last.op_type == "Log" else None
    for bound, other in _operands(ratio, "Div"):
        assert ratio is not None
        rest, value = _chain(bound, "Clip", _AFFINE, "Clip"), ratio.inputs[other]
        direct = _chain(value.producer() if value is not None else None, "Clip", "Clip")
        if rest and direct and rest[0] is direct[0] and clip_bounds(rest[0]) == (0, 1):
            return [*direct, *rest[1:], ratio, last] if len(consumers(rest[0])) == 2 else []
    return []


def wrap_around(concat: Node) -> list[Node]:
    """A Pad, and the Concat that puts its last rows before it and its first rows after it."""
    below, pad, above = (producer(concat, at) for at in range(3))
    if pad is None or pad.op_type != "Pad" or len(concat.inputs) != 3 or len(consumers(pad)) != 3:
        return []
    rows = [each for each in (below, above) if each and each.op_type == "Slice" and source(each) is pad]
    cuts = [cut for each in rows if cut_axis(each) == -2 and (cut := single_cut(each))]
    return [pad, concat] if len(cuts) == 2 and cuts[0].end >= cuts[0].size and cuts[1].start == 0 else []


def deform_grid(concat: Node) -> list[Node]:
    """What the offload check takes for a deformable convolution: two Slices, their Concat, and on to a Mul.

    It is asked about the Concat. The check does not count the model's outputs as readers.
    """
    sides = [_chain(producer(concat, at), "Slice", "Add", "Div", "Unsqueeze") for at in range(2)]
    if concat.op_type != "Concat" or len(concat.inputs) != 2 or not all(sides):
        return []
    nodes = [*sides[0], *sides[1], concat]
    for op_type in ("Mul", "Sub", "Reshape", "GridSample", "Mul"):
        if not (readers := consumers(nodes[-1], op_type)):
            return []
        nodes.append(readers[0])
    return nodes if all(len(consumers(node)) == 1 for node in nodes[:-1]) else []


def deform_conv(node: Node) -> list[Node]:
    """A spelt-out DCNv2: the image's Pad, the mask's Reshape, `deform_grid`, a Reshape and a Conv.

    It is asked about the Concat or the GridSample.
    """
    before = _chain(producer(node, 1), "Concat", "Mul", "Sub", "Reshape")
    if not (grid := deform_grid(before[0] if before and node.op_type == "GridSample" else node)):
        return []
    offsets, pad = producer(grid[0], 0, "Conv"), producer(grid[-2], 0, "Pad")
    mask = next((maker for maker, _ in _operands(grid[-1], "Mul") if maker is not grid[-2]), None)
    stack = only_reader(grid[-1], "Reshape")
    last = only_reader(stack, "Conv") if stack else None
    if not (offsets and pad and mask and stack and last) or producer(grid[4]) is not offsets:
        return []
    return [pad, mask, *grid, stack, last] if all(map(only_reader, grid)) else []


def clip_bounds(clip: Node) -> tuple[float, float]:
    def bound(name: str, index: int, default: float) -> float:
        if name in clip.attributes:
            return float(clip.attributes[name].value)
        data = constant(clip, index)
        return default if data is None else float(data.ravel()[0])

    return bound("min", 1, -math.inf), bound("max", 2, math.inf)


def is_read_inside(nodes: list[Node]) -> bool:
    """Whether a node outside the group reads one of its inner results."""
    return any(reader not in nodes for node in nodes[:-1] for reader in consumers(node))


def is_fused_activation(last: Node | None) -> bool:
    return last is not None and bool(silu(last) or gelu(last) or logit(last))


def _operands(node: Node | None, *op_types: str) -> Iterator[tuple[Node, int]]:
    """Of a node with two variable inputs: the maker of each, with the position of the other."""
    if node is not None and node.op_type in op_types and len(values := variable_inputs(node)) == 2:
        for at, value in enumerate(values):
            if (maker := value.producer()) is not None:
                yield maker, 1 - at


def _chain(last: Node | None, *op_types: str) -> list[Node]:
    found: list[Node] = []
    for op_type in reversed(op_types):
        if last is None or not (is_affine(last) if op_type == _AFFINE else last.op_type == op_type):
            return []
        found.insert(0, last)
        last = source(last)
    return found
