"""How operators and blocks are entered in their tables."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from tidl_regress.generate.builder import Builder, Span, Tensor, require

Step = TypeVar("Step", bound=Callable[..., Tensor])

ANY_RANK = (2, 3, 3, 4, 4, 4, 4, 4, 4, 5, 6)
PLANES = (4,)
TOKENS = (3,)
BEFORE_19 = (11, 13, 18)
"""The opsets in which ONNX Runtime 1.15 has a kernel for every common operator."""


@dataclass(frozen=True)
class Recipe:
    name: str
    step: Callable[[Builder, Tensor, str], Tensor]
    """Is given the tensor to go on from, and the recipe's name."""
    models: int
    """How many pinned models it gets to itself. Those with more to vary get more."""
    ranks: Sequence[int]
    opsets: Sequence[int]
    """Empty for any."""
    domain: Span | None

    def __call__(self, g: Builder, x: Tensor) -> Tensor:
        require(x.rank in self.ranks and (not self.opsets or g.opset in self.opsets))
        return self.step(g, g.within(x, self.domain), self.name)


class Recipes(dict[str, Recipe]):
    def of(
        self,
        names: str,
        models: int,
        ranks: Sequence[int] = ANY_RANK,
        opsets: Sequence[int] = (),
        domain: Span | None = None,
    ) -> Callable[[Step], Step]:
        def enter(step: Step) -> Step:
            self.update({name: Recipe(name, step, models, ranks, opsets, domain) for name in names.split()})
            return step

        return enter


RECIPES = Recipes()
"""Of single operators."""
BLOCKS = Recipes()
