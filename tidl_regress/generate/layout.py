"""The operators that move values without changing them."""

import math
from collections.abc import Callable

import numpy as np

from tidl_regress.generate.builder import Builder, Operand, Tensor, require
from tidl_regress.generate.recipe import RECIPES


def with_axes(g: Builder, name: str, x: Tensor, axes: list[int] | None, **attributes: object) -> Tensor:
    """They were an attribute, and became an input."""
    since = 13 if name in {"ReduceSum", "Squeeze", "Unsqueeze"} else 18
    if g.opset < since:
        return g.node(name, x, axes=axes, **attributes)
    return g.node(name, x, axes, **attributes)


def split(g: Builder, x: Tensor, axis: int, sizes: list[int]) -> list[Tensor]:
    stated = None if len(set(sizes)) == 1 and g.dice.one_in(2) else sizes
    spelt = axis or g.dice.maybe(0)
    if g.opset < 13:
        return g.node_with_outputs(len(sizes), "Split", x, axis=spelt, split=stated)
    count = len(sizes) if g.opset >= 18 and not stated else None
    return g.node_with_outputs(len(sizes), "Split", x, stated, axis=spelt, num_outputs=count)


def _indices(g: Builder, size: int, *shape: int) -> np.ndarray:
    return g.dice.uniform(shape, 0, size).astype(np.int64)


@RECIPES.of("Reshape", 16)
def _reshape(g: Builder, x: Tensor, name: str) -> Tensor:
    shape, at = list(x.shape), g.dice.pick(*range(x.rank - 1))
    factor = next((each for each in (4, 2, 3) if shape[at + 1] % each == 0), 1)
    merged = [*shape[:at], shape[at] * shape[at + 1], *shape[at + 2 :]]
    parted = [*shape[: at + 1], factor, shape[at + 1] // factor, *shape[at + 2 :]]
    moved = [*shape[:at], shape[at] * factor, shape[at + 1] // factor, *shape[at + 2 :]]
    new = g.dice.pick(merged, merged, parted, moved, [shape[0], math.prod(shape[1:])], [1, *shape], shape)
    if g.dice.one_in(2):
        new[g.dice.pick(*range(len(new)))] = -1
    if new[0] == x.shape[0] and g.dice.one_in(6):
        new[0] = 0
    return g.node(name, x, new, allowzero=g.dice.maybe(0) if g.opset >= 14 else None)


@RECIPES.of("Flatten", 8)
def _flatten(g: Builder, x: Tensor, name: str) -> Tensor:
    return g.node(name, x, axis=g.dice.pick(None, 1, 1, g.axis(x)))


@RECIPES.of("Transpose", 24)
def _transpose(g: Builder, x: Tensor, name: str) -> Tensor:
    axes = list(range(x.rank))
    usual = [0, *g.dice.shuffled(axes[1:])], [0, *axes[2:], 1], [*axes[:-2], *axes[:-3:-1]]
    return g.node(name, x, perm=g.dice.pick(*usual, *usual, g.dice.shuffled(axes), None))


@RECIPES.of("Squeeze", 6)
def _squeeze(g: Builder, x: Tensor, name: str) -> Tensor:
    ones = [axis for axis, size in enumerate(x.shape) if size == 1]
    require(0 < len(ones) < x.rank)
    return with_axes(g, name, x, g.dice.pick(None, ones, ones[-1:], [ones[0] - x.rank]))


@RECIPES.of("Unsqueeze", 6)
def _unsqueeze(g: Builder, x: Tensor, name: str) -> Tensor:
    return with_axes(g, name, x, g.dice.pick([g.axis(x)], [g.axis(x)], [-1], [0, 2]))


@RECIPES.of("Slice", 28)
def _slice(g: Builder, x: Tensor, name: str) -> Tensor:
    axes = [g.axis(x, 1)] if g.dice.pick(True, True, False) else [x.rank - 2, x.rank - 1]
    sizes = [x.shape[axis] for axis in axes]
    starts = [g.dice.pick(0, 1, size // 2, -2) for size in sizes]
    ends = [g.dice.pick(size, size - 1, size // 2 + 1, -1, 2**63 - 1) for size in sizes]
    steps = g.dice.pick(None, None, [1] * len(axes), [1] * len(axes), [2] * len(axes))
    return g.node(name, x, starts, ends, axes, steps)


@RECIPES.of("Split", 14)
def _split(g: Builder, x: Tensor, name: str) -> Tensor:
    axis = g.axis(x)
    size = x.shape[axis]
    sizes = g.dice.pick(
        [size // 2, size - size // 2], [1, size - 1], [size // 3] * 2 + [size - size // 3 * 2]
    )
    require(min(sizes))
    return g.dice.pick(*split(g, x, axis, sizes))


@RECIPES.of("Concat", 24)
def _concat(g: Builder, x: Tensor, name: str) -> Tensor:
    axis, shape = g.axis(x), list(x.shape)
    shape[axis] = g.dice.pick(1, 3, 8)
    makers: list[Callable[[], Operand]] = [lambda: g.partner(x), lambda: g.input(shape)] * 3
    makers += [lambda: g.dice.uniform(shape), lambda: x]
    others = [g.dice.pick(*makers)() for _ in range(g.dice.pick(1, 1, 2))]
    return g.node(name, *g.dice.shuffled([x, *others]), axis=axis)


@RECIPES.of("Expand", 6)
@RECIPES.of("Tile", 3)
def _repeat(g: Builder, x: Tensor, name: str) -> Tensor:
    if name == "Tile":
        return g.node(name, x, [g.dice.pick(1, 1, 2) for _ in x.shape])
    require(1 in x.shape)
    return g.node(
        name, x, [g.dice.pick(2, 4) if size == 1 else g.dice.pick(size, size, 1) for size in x.shape]
    )


@RECIPES.of("Gather", 18)
def _gather(g: Builder, x: Tensor, name: str) -> Tensor:
    axis = g.axis(x)
    indices = _indices(g, x.shape[axis], *g.dice.pick((), (), (1,), (3,), (5,), (2, 3)))
    shifted = np.asarray(indices - x.shape[axis] * g.dice.one_in(6))
    return g.node(name, x, shifted, axis=axis or g.dice.maybe(0))


@RECIPES.of("GatherElements", 3)
def _gather_elements(g: Builder, x: Tensor, name: str) -> Tensor:
    axis = g.axis(x)
    return g.node(name, x, _indices(g, x.shape[axis], *x.shape), axis=axis or g.dice.maybe(0))


@RECIPES.of("GatherND", 3)
@RECIPES.of("ScatterND", 8)
def _by_coordinates(g: Builder, x: Tensor, name: str) -> Tensor:
    depth = g.dice.pick(*range(1, min(x.rank, 4)))
    places = np.array(g.dice.shuffled(np.ndindex(x.shape[:depth]))[: g.dice.pick(1, 3)], np.int64)
    if name == "GatherND":
        return g.node(name, x, places)
    reduction = g.dice.pick(None, "none", "add") if g.opset >= 16 else None
    return g.node(name, x, places, g.input((len(places), *x.shape[depth:]), x.span), reduction=reduction)


@RECIPES.of("ScatterElements", 8)
def _scatter_elements(g: Builder, x: Tensor, name: str) -> Tensor:
    axis, shape = g.axis(x), list(x.shape)
    shape[axis] = 1  # so that no place is written twice
    operands = _indices(g, x.shape[axis], *shape), g.input(shape, x.span)
    reduction = g.dice.pick(None, "none", "add", "max") if g.opset >= 18 else None
    return g.node(name, x, *operands, axis=axis or g.dice.maybe(0), reduction=reduction)
