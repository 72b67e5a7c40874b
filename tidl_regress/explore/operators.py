"""How to draw each operator. These follow the ONNX standard, and know nothing of any case or defect.

Every tensor has four axes, so that any node can follow any other. Hypothesis shrinks towards the first
of a list of values, and towards leaving an attribute out.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from hypothesis import strategies as st

from tidl_regress.compare import Array
from tidl_regress.errors import UserError, nearest
from tidl_regress.graphs import floats, ints, weights
from tidl_regress.targets.names import entries

Value = TypeVar("Value")
Shape = tuple[int, ...]


@dataclass
class Draft:
    """One node as it is being drawn. Its first input is the output of the node before it."""

    draw: st.DrawFn
    opset: int
    shape: Shape
    earlier: Sequence[str]
    """The tensors so far that have this shape."""
    seed: int
    attributes: dict[str, Any] = field(default_factory=dict)
    inputs: list[str | tuple[str, Array]] = field(default_factory=list)
    """After the first: a tensor's name, or a constant with its role."""
    fits: bool = True
    """False for a node that shape inference would let through, and that has no meaning."""

    def pick(self, *values: Value) -> Value:
        return values[self.draw(st.integers(0, len(values) - 1))]

    def pair(self, *values: int) -> list[int]:
        """Height and width, alike more often than not."""
        first, second = self.pick(*values), self.pick(*values)
        return [first, self.pick(first, first, second)]

    def maybe(self, name: str, value: Any, since: int = 1) -> bool:
        """Spell an attribute out, or leave it to its default. The value may be the default itself."""
        spelt = self.draw(st.booleans()) and self.opset >= since
        if spelt:
            self.attributes[name] = value
        return spelt

    def weights(self, role: str, *shape: int) -> None:
        self.inputs.append((role, weights(*shape, seed=self.seed + len(self.inputs))))


def _window(node: Draft, dilations_since: int = 1, widest_pad: int = 2) -> None:
    node.maybe("strides", node.pair(1, 2, 3))
    node.maybe("dilations", node.pair(1, 1, 2), dilations_since)
    begins, ends = node.pair(0, 1, 2), node.pair(0, 1, 2)
    pads = [min(pad, widest_pad) for pad in begins + node.pick(begins, ends)]
    auto_pad = node.pick("NOTSET", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    node.maybe("pads", pads)
    if node.maybe("auto_pad", auto_pad) and auto_pad != "NOTSET":
        node.attributes.pop("pads", None)


def _check_window_fits(node: Draft, kernel: list[int]) -> None:
    pads, dilations = node.attributes.get("pads", [0] * 4), node.attributes.get("dilations", [1, 1])
    node.fits = node.attributes.get("auto_pad", "").startswith("SAME") or all(
        (kernel[axis] - 1) * dilations[axis] < node.shape[2 + axis] + sum(pads[axis::2]) for axis in range(2)
    )


def _pool(node: Draft, dilations_since: int) -> None:
    kernel = node.attributes["kernel_shape"] = node.pair(1, 2, 3, 4)
    _window(node, dilations_since, widest_pad=min(kernel) - 1)
    _check_window_fits(node, kernel)
    node.maybe("ceil_mode", node.pick(0, 1))


def _max_pool(node: Draft) -> None:
    _pool(node, dilations_since=10)


def _average_pool(node: Draft) -> None:
    _pool(node, dilations_since=19)
    node.maybe("count_include_pad", node.pick(0, 1))


def _convolution(node: Draft, transposed: bool = False) -> None:
    channels, kernel = node.shape[1], node.pair(1, 2, 3, 4, 5)
    group = node.pick(1, 2 - channels % 2, channels)
    group = group if node.maybe("group", group) else 1
    per_group = node.pick(1, 2, 4)
    node.maybe("kernel_shape", kernel)
    _window(node)
    if not transposed:
        _check_window_fits(node, kernel)
    planes = (channels, per_group) if transposed else (group * per_group, channels // group)
    node.weights("w", *planes, *kernel)
    if node.pick(False, True):
        node.weights("b", group * per_group)


def _conv_transpose(node: Draft) -> None:
    _convolution(node, transposed=True)
    strides = node.attributes.get("strides", [1, 1])
    node.maybe("output_padding", [pad % stride for pad, stride in zip(node.pair(0, 1), strides, strict=True)])


def _pad(node: Draft) -> None:
    node.maybe("mode", node.pick("constant", "edge", "reflect"))
    begins, ends, channel = node.pair(0, 1, 2, 3), node.pair(0, 1, 2, 3), node.pick(0, 0, 0, 1)
    node.inputs.append(("pads", ints(0, 0, *begins, 0, channel, *node.pick(begins, ends))))
    if (value := node.pick(None, 0.0, None, 0.5)) is not None:
        node.inputs.append(("value", np.array(value, np.float32)))


def _resize(node: Draft) -> None:
    node.maybe("mode", node.pick("nearest", "linear"))
    node.maybe("coordinate_transformation_mode", node.pick("half_pixel", "asymmetric", "align_corners"))
    node.maybe("nearest_mode", node.pick("round_prefer_floor", "floor", "ceil"))
    scales = floats(1, 1, *(halves / 2 for halves in node.pair(2, 4, 1, 8)))
    node.inputs += [("roi", floats()) if node.opset < 13 else '""', ("scales", scales)]


def _slice(node: Draft) -> None:
    axis, step = node.pick(1, 2, 3, -1), node.pick(None, 1, 2)
    bounds = {"starts": node.pick(0, 1, -2), "ends": node.pick(1, 3, -1, 99), "axes": axis, "steps": step}
    node.inputs += [(role, ints(value)) for role, value in bounds.items() if value is not None]


def _reduce(node: Draft) -> None:
    axes = node.pick([3], [2], [1], [2, 3], [-1])
    node.maybe("keepdims", 1)
    if node.opset < 18:
        node.attributes["axes"] = axes
    else:
        node.inputs.append(("axes", ints(*axes)))


def _arithmetic(node: Draft) -> None:
    other = node.pick(*node.earlier)
    if shape := node.pick((), (1,), (1, node.shape[1], 1, 1), (node.shape[3],), node.shape):
        node.weights("b", *shape)
    else:
        node.inputs.append(other)


def _concat(node: Draft) -> None:
    node.attributes["axis"] = node.pick(1, 2, 3, -1)
    node.inputs.append(node.pick(*node.earlier))


def _batch_normalization(node: Draft) -> None:
    node.maybe("epsilon", node.pick(1e-5, 1e-3))
    for role in "scale", "b", "mean":
        node.weights(role, node.shape[1])
    node.inputs.append(("variance", np.full(node.shape[1], node.pick(1, 0.25), np.float32)))


def _clip(node: Draft) -> None:
    bounds = zip(("low", "high"), node.pick((), (0,), (0, 6), (-0.5, 0.5)), strict=False)
    node.inputs += [(role, np.array(value, np.float32)) for role, value in bounds]


def _depth_to_space(node: Draft) -> None:
    node.attributes["blocksize"] = 2
    node.maybe("mode", node.pick("DCR", "CRD"))


def _plain(node: Draft) -> None:
    pass


OPERATORS: dict[str, Callable[[Draft], object]] = {
    "Add": _arithmetic,
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_normalization,
    "Clip": _clip,
    "Concat": _concat,
    "Conv": _convolution,
    "ConvTranspose": _conv_transpose,
    "DepthToSpace": _depth_to_space,
    "GlobalAveragePool": _plain,
    "HardSigmoid": lambda node: node.maybe("alpha", node.pick(0.2, 0.5)),
    "LeakyRelu": lambda node: node.maybe("alpha", node.pick(0.01, 0.1)),
    "MatMul": lambda node: node.weights("b", node.shape[3], node.pick(1, 4, 7)),
    "MaxPool": _max_pool,
    "Mul": _arithmetic,
    "Pad": _pad,
    "PRelu": lambda node: node.weights("slope", node.pick(1, node.shape[1]), 1, 1),
    "ReduceMax": _reduce,
    "ReduceMean": _reduce,
    "Relu": _plain,
    "Resize": _resize,
    "Sigmoid": _plain,
    "Slice": _slice,
    "Softmax": lambda node: node.maybe("axis", node.pick(-1, 1, 2, 3)),
    "SpaceToDepth": lambda node: node.attributes.update(blocksize=2),
    "Sub": _arithmetic,
    "Tanh": _plain,
    "Transpose": lambda node: node.maybe("perm", [0, *node.draw(st.permutations([1, 2, 3]))]),
}


def choose_operators(typed: Sequence[str]) -> list[str]:
    """All of them if none is named. The order of typing does not change the search."""
    known = {name.lower(): name for name in OPERATORS}
    for name in entries(typed):
        if name.lower() not in known:
            raise UserError(f"explore cannot draw the operator {name!r}. {nearest(name, OPERATORS)}")
    return sorted({known[name.lower()] for name in entries(typed)} or OPERATORS)
