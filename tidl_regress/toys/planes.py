"""Inputs for toys that average a whole plane, where plain noise would average to nothing."""

import numpy as np
from numpy.typing import NDArray


def level_planes(rng: np.random.RandomState, channels: int, height: int, width: int) -> NDArray[np.float32]:
    """Noise around a level for each channel. Every frame has the same levels, so calibration clips none."""
    levels = rng.permutation(np.linspace(-0.8, 0.8, channels)).reshape(1, channels, 1, 1)
    return np.asarray(levels + rng.uniform(-0.2, 0.2, (1, channels, height, width)), np.float32)
