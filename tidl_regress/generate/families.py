"""Whole models: one operator, an operator among others, a block, or a graph that branches."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from onnx import TensorProto

from tidl_regress.errors import UserError, nearest
from tidl_regress.generate import (  # noqa: F401 - they enter their blocks
    blocks,
    pairs,
    prequantised,
    sampling,
    unusual,
    variants,
)
from tidl_regress.generate.builder import Builder, Generated, Shape, Tensor, require
from tidl_regress.generate.dice import Dice
from tidl_regress.generate.operators import RECIPES
from tidl_regress.generate.recipe import ANY_RANK, BLOCKS, Recipe
from tidl_regress.targets.names import entries

OPSETS = (11, 11, 13, 13, 13, 18, 18, 18, 19)
OPTIMISED = (13, 18)
"""Only at these is ONNX Runtime's optimiser ever on, so that more models are alike enough to pack."""
TRIES = 200
BRANCHING_MODELS = 240

_EVERYDAY = """Conv Conv Conv Conv Relu Relu Relu Add Add Add Mul Mul Concat Concat MaxPool BatchNormalization
    Sigmoid Transpose Reshape Slice Split MatMul Resize AveragePool LeakyRelu Clip Softmax Tanh Sub Pad"""
EVERYDAY = [RECIPES[name] for name in _EVERYDAY.split()]
"""What networks are mostly made of."""


@dataclass(frozen=True)
class Family:
    build: Callable[[Builder], object]
    models: int
    opsets: Sequence[int] = ()


def draw(family: str, seed: str, newest_opset: int = 99) -> Generated:
    return _draw(FAMILIES[family], seed, newest_opset)


def draw_from(operators: Sequence[str], seed: str, newest_opset: int) -> Generated:
    """A graph of these operators. With none named, a model of any family."""
    dice = Dice(f"family of {seed}")
    pool = [RECIPES[name] for name in operators if min(RECIPES[name].opsets or [0]) <= newest_opset]
    if not operators:
        loadable = [each for each in FAMILIES.values() if min(each.opsets or [0]) <= newest_opset]
        return _draw(dice.pick(*(each for each in loadable for _ in range(each.models))), seed, newest_opset)
    if not pool:
        raise UserError(f"{', '.join(operators)}: too new for opset {newest_opset}, the newest that loads.")
    first = dice.pick(*pool)
    build = partial(_branching, pool=pool, steps=dice.pick(1, 2, 2, 3, 4), first=first)
    return _draw(Family(build, 0, first.opsets), seed, newest_opset)


def choose_operators(typed: Sequence[str]) -> list[str]:
    """Neither the order of typing nor the letter case matters."""
    known = {name.lower(): name for name in RECIPES}
    for name in entries(typed):
        if name.lower() not in known:
            raise UserError(f"No generated model has the operator {name!r}. {nearest(name, RECIPES)}")
    return sorted({known[name.lower()] for name in entries(typed)})


def _draw(family: Family, seed: str, newest_opset: int) -> Generated:
    dice = Dice(seed)
    opset = dice.pick(*(each for each in family.opsets or OPSETS if each <= newest_opset))
    for _ in range(TRIES):
        g = Builder(dice, opset)
        with g.if_it_fits():
            family.build(g)
        if g.nodes:
            # The optimiser would turn a prequantised model into integer operators, which round otherwise.
            may_optimise = len(g.nodes) > 1 and opset in OPTIMISED and not g.needs
            return g.finish(seed, optimiser=may_optimise and dice.one_in(2))
    raise AssertionError(f"Nothing fits for {seed}")


def _shape(dice: Dice, rank: int) -> Shape:
    batch = 2 if dice.one_in(10) else 1
    if rank < 4:
        return (batch, dice.pick(1, 4, 7, 16, 16, 25), dice.pick(8, 16, 16, 33, 64))[3 - rank :]
    sizes = (3, 4, 5, 8) if rank > 4 else (4, 7, 8, 8, 9, 12, 14, 16, 16, 19, 32)
    height = dice.pick(*sizes)
    outer = [dice.pick(1, 2, 3) for _ in range(rank - 4)]
    channels = dice.pick(1, 3, 3, 4, 8, 8, 16, 16, 17, 32, 64)
    return batch, *outer, channels, height, dice.pick(height, height, dice.pick(*sizes))


def _input_for(g: Builder, recipe: Recipe) -> Tensor:
    return g.input(_shape(g.dice, g.dice.pick(*recipe.ranks)), recipe.domain)


def _is_usable(x: Tensor) -> bool:
    return x.type == TensorProto.FLOAT and x.rank in ANY_RANK


def _alone(recipe: Recipe, g: Builder) -> None:
    recipe(g, _input_for(g, recipe))


def _among_others(recipe: Recipe, g: Builder) -> None:
    x, (before, after) = _input_for(g, recipe), g.dice.pick((True, False), (False, True), (True, True))
    x = recipe(g, g.dice.pick(*EVERYDAY)(g, x) if before else x)
    require(before or _is_usable(x))
    if after and _is_usable(x):
        g.also_outputs += [x] * g.dice.one_in(8)
        g.dice.pick(*EVERYDAY)(g, x)


def _block(recipe: Recipe, g: Builder) -> None:
    # A merge must not lose a tensor that something else needs.
    _alone(recipe, g)
    inner = [each for each in g.tensors[:-1] if not each.span and _is_usable(each)]
    if inner and not g.needs and g.dice.one_in(6):
        wanted = g.dice.pick(*inner)
        g.also_outputs.append(wanted if g.dice.one_in(2) else g.node("Relu", wanted))


def _branching(g: Builder, pool: Sequence[Recipe] = (), steps: int = 0, first: Recipe | None = None) -> None:
    """Most steps go on from the last tensor, and some from an earlier one."""
    if not pool:
        # Softsign and Softplus stay on Arm in most releases, and so cut the graph.
        pool = [*EVERYDAY * 2, *map(RECIPES.__getitem__, ["Softsign", "Softplus"]), BLOCKS["silu"]]
    first = first or g.dice.pick(*pool)
    _alone(first, g)
    for _ in range((steps or g.dice.pick(3, 4, 5, 6, 8)) - 1):
        usable = [*filter(_is_usable, g.tensors)]
        x = g.dice.pick(*usable) if g.dice.one_in(4) else usable[-1]
        with g.if_it_fits():
            g.also_outputs += [x] * g.dice.one_in(10)
            g.dice.pick(*pool)(g, x)


FAMILIES: Mapping[str, Family] = {
    **{name: Family(partial(_alone, each), each.models, each.opsets) for name, each in RECIPES.items()},
    **{
        f"{name}_among": Family(partial(_among_others, each), each.models // 2, each.opsets)
        for name, each in RECIPES.items()
        if name != "Upsample"  # the other recipes need a later opset
    },
    **{name: Family(partial(_block, each), each.models, each.opsets) for name, each in BLOCKS.items()},
    "graph": Family(_branching, BRANCHING_MODELS),
}
