"""The pinned models, their settings, and the slices that a user can take."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from tidl_regress.errors import UserError, nearest
from tidl_regress.generate import FAMILIES, Generated, choose_operators, draw
from tidl_regress.job import Job
from tidl_regress.options import Options
from tidl_regress.targets import Target

SETTINGS = ((8, 0), (16, 0), (8, 4), (16, 4))
"""Bits and scale type. The models of a family take them in turn."""


@dataclass(frozen=True)
class Pinned:
    generated: Generated
    bits: int
    scale_type: int

    @property
    def id(self) -> str:
        return self.generated.seed

    def wanted(self, target: Target) -> Options:
        has_type_4 = target.soc.asymmetric_quantization and target.release.since("9.1")
        scale_type = self.scale_type if has_type_4 else 0
        return Options({"tensor_bits": self.bits, "advanced_options:quantization_scale_type": scale_type})

    def job(self, target: Target) -> Job:
        return self.generated.job(self.wanted(target))


@cache
def pinned_ids() -> list[str]:
    return [f"{name}.{number}" for name, family in FAMILIES.items() for number in range(family.models)]


def pinned(model_id: str) -> Pinned:
    if model_id not in pinned_ids():
        raise UserError(f"The sweep has no model {model_id!r}. {nearest(model_id, pinned_ids())}")
    family, number = model_id.split(".")
    # From the family's length, so that small families do not all start at 8 bits.
    return Pinned(draw(family, model_id), *SETTINGS[(int(number) + len(family)) % len(SETTINGS)])


def choose_models(ids: Sequence[str] = (), operators: Sequence[str] = ()) -> list[Pinned]:
    """Those that are named, or else all; and of these, those that have one of the operators."""
    wanted = set(choose_operators(operators))
    models = [pinned(model_id) for model_id in dict.fromkeys(ids or pinned_ids())]
    if chosen := [each for each in models if not wanted or wanted.intersection(each.generated.operators)]:
        return chosen
    raise UserError(f"None of those models has {' or '.join(sorted(wanted))}.")
