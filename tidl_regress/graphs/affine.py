"""Nodes that scale and offset each channel. TIDL's importer makes them one kind of layer, and folds that."""

from collections.abc import Callable

import numpy as np

from tidl_regress.compare import Array
from tidl_regress.graphs.neighbours import only_reader
from tidl_regress.graphs.nodes import Node, constant, input_shape, input_value, variable_inputs, window
from tidl_regress.graphs.tensors import constant_layout

_LONGEST_CHAIN = 8
"""Without a bound, each question could walk the model."""

OnArm = Callable[[Node], bool]
"""Whether a node stays on Arm, where the importer does not see it."""


def never(node: Node) -> bool:
    return False


def source(node: Node) -> Node | None:
    """The node that makes its first variable input."""
    return next((value.producer() for value in variable_inputs(node)), None)


def is_affine(node: Node | None) -> bool:
    """A BatchNormalization, or arithmetic with a constant that is a scalar or has one value per channel."""
    if node is None or node.op_type not in {"Add", "Sub", "Mul", "Div", "Sum"} or len(node.inputs) != 2:
        return node is not None and node.op_type == "BatchNormalization"
    layouts = {constant_layout(node, 0), constant_layout(node, 1)}
    return layouts in ({None, "scalar"}, {None, "per-channel"})


def terms(node: Node) -> tuple[Array, Array] | None:
    """The scale and offset of affine arithmetic. None for any other node, and for `constant / x`."""
    if not is_affine(node) or node.op_type == "BatchNormalization":
        return None
    first, second = constant(node, 0), constant(node, 1)
    data, one = np.ravel(np.asarray(second if first is None else first, float)), np.ones(1)
    if node.op_type == "Div":
        return (1 / data, 0 * one) if first is None and data.all() else None
    if node.op_type == "Sub":
        return (one, -data) if first is None else (-one, data)
    return (one, data) if node.op_type in {"Add", "Sum"} else (data, 0 * one)


def computes(node: Node, scale: float, offset: float) -> bool:
    found = terms(node)
    return found is not None and np.allclose(found[0], scale, 1e-3) and np.allclose(found[1], offset, 1e-3)


def changes_nothing(node: Node) -> bool:
    found = terms(node)
    return found is not None and bool((found[0] == 1).all()) and not found[1].any()


def adds_offset(node: Node) -> bool:
    """Of an affine node or a convolution."""
    if node.op_type in {"Conv", "ConvTranspose"}:
        bias = constant(node, 2)
        return input_value(node, 2) is not None and (bias is None or bool(bias.any()))
    found = terms(node)
    return node.op_type == "BatchNormalization" or (found is not None and bool(found[1].any()))


def is_channel_scale(node: Node) -> bool:
    """A depthwise 1x1 Conv at stride 1, which the importer also makes an affine layer."""
    if node.op_type != "Conv" or (weights := input_shape(node, 1))[1:] != (1, 1, 1):
        return False
    return window(node).group == weights[0] and window(node).strides == (1, 1)


def affine_run(last: Node | None) -> tuple[Node | None, list[Node]]:
    """The affine nodes that end with this one, in order, and the node before them if only they read it."""
    run: list[Node] = []
    while last is not None and is_affine(last) and len(run) < _LONGEST_CHAIN:
        run.insert(0, last)
        last = source(last)
        last = last if last is not None and only_reader(last) else None
    return last, run


def after_affine_run(node: Node) -> tuple[Node, list[Node]]:
    """The last of the affine nodes that alone read this one, or else itself; and those nodes."""
    run: list[Node] = []
    while (reader := only_reader(node)) and is_affine(reader) and len(run) < _LONGEST_CHAIN:
        run.append(node := reader)
    return node, run


def joined_convolutions(concat: Node | None) -> list[list[Node]]:
    """For each input of a Concat, its convolution and the affine nodes after that; empty if one has none."""
    if concat is None or concat.op_type != "Concat":
        return []
    branches = []
    for value in concat.inputs:
        maker = value.producer() if value is not None else None
        head, run = affine_run(maker if maker is not None and only_reader(maker) else None)
        if head is None or head.op_type not in {"Conv", "ConvTranspose"}:
            return []
        branches.append([head, *run])
    return branches


def affine_layer(last: Node, on_arm: OnArm = never) -> list[Node]:
    """The nodes of the affine layer that ends here. Empty if the convolutions before it take it in."""
    head, run = affine_run(last)
    if head is None:
        return run
    if is_channel_scale(head):
        return run if on_arm(head) else [head, *run]
    is_taken = run and (head.op_type in {"Conv", "ConvTranspose"} or joined_convolutions(head))
    return [] if is_taken and not on_arm(head) else run
