"""Chance that depends on a seed and on SHAKE-128 alone, so that no library's new version moves it."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from typing import TypeVar

import numpy as np

from tidl_regress.compare import Array

Value = TypeVar("Value")


class Dice:
    def __init__(self, seed: str) -> None:
        self._seed, self._throws = seed, 0

    def pick(self, *values: Value) -> Value:
        return values[int.from_bytes(self._throw(4)) % len(values)]

    def one_in(self, count: int) -> bool:
        return not self.pick(*range(count))

    def maybe(self, value: Value) -> Value | None:
        """For an attribute: spelt out, even at its default, or left out."""
        return self.pick(value, None)

    def shuffled(self, values: Iterable[Value]) -> list[Value]:
        return sorted(values, key=lambda _: self._throw(8))

    def uniform(self, shape: Sequence[int], low: float = -1, high: float = 1) -> Array:
        steps = np.frombuffer(self._throw(2 * math.prod(shape)), "<u2").reshape(shape)
        return np.asarray(low + (high - low) * (steps + 0.5) / 2**16, np.float32)

    def _throw(self, size: int) -> bytes:
        self._throws += 1
        return hashlib.shake_128(f"{self._seed} {self._throws}".encode()).digest(size)
