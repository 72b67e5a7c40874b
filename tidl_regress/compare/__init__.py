"""How far outputs are from the float reference, and whether rounding explains that."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from tidl_regress.compare.measure import Distance, distance, share_due_to_input
from tidl_regress.outcome import Kind

__all__ = [
    "LIMITS",
    "MEASURE",
    "NOISE_MARGIN",
    "Array",
    "Difference",
    "Distance",
    "Frames",
    "Meanings",
    "compare",
    "share_due_to_input",
]

Array = NDArray[Any]
Frames = Sequence[Mapping[str, Array]]
"""Tensors by name, once for each input that the model is run on."""
Meanings = Mapping[str, str]
"""What the numbers of an output are, where the model tells: amounts, labels or a ranking."""

MEASURE = 2
"""Stored with each error. Raise it when the same outputs would get another."""
LIMITS = {8: 0.05, 16: 0.01, 32: 1e-8}
"""The largest error that passes, by bit width. docs/verdicts.md gives the reasons."""
NOISE_MARGIN = 10
"""Rounding explains an error of up to this many times that of a healthy run."""


@dataclass(frozen=True)
class Difference:
    error: float
    """Infinite where no number describes it."""
    detail: str
    wrong_shape: bool = False
    outputs: Mapping[str, Distance] = field(default_factory=dict)

    @classmethod
    def worst_of(cls, outputs: Mapping[str, Distance]) -> "Difference":
        worst = max(outputs.values(), key=lambda each: (each.wrong_shape, each.error))
        return cls(worst.error, worst.detail, worst.wrong_shape, outputs)

    def kind(self, limit: float) -> Kind:
        if self.wrong_shape:
            return Kind.WRONG_SHAPE
        return Kind.OK if self.error <= limit else Kind.WRONG_OUTPUT

    def beyond_noise(self, healthy: "Difference", limit: float) -> "Difference | None":
        """The outputs that are over the limit and far worse than in a healthy run, if there are any."""
        faulty = {
            name: seen
            for name, seen in self.outputs.items()
            if seen.wrong_shape > healthy.outputs[name].wrong_shape
            or seen.error > max(limit, NOISE_MARGIN * healthy.outputs[name].error)
            # A small part that rounding destroys does not excuse the large ones, nor does one NaN.
            or seen.finite_error > max(limit, NOISE_MARGIN * healthy.outputs[name].finite_error)
        }
        return Difference.worst_of(faulty) if faulty else None


def compare(seen: Frames, reference: Frames, meanings: Meanings | None = None) -> Difference:
    """The worst difference over every output and every frame."""
    if len(seen) != len(reference):
        return Difference(math.inf, f"{len(seen)} frames for {len(reference)} inputs", wrong_shape=True)
    return Difference.worst_of(
        {
            name: distance(
                name,
                [frame.get(name) for frame in seen],
                [frame[name] for frame in reference],
                (meanings or {}).get(name),
            )
            for name in reference[0]
        }
    )
