"""Operands for a Gemm toy that calibration does not clip, even with a single row."""

import numpy as np
from numpy.typing import NDArray

from tidl_regress.graphs.build import weights


def steady_operands(depth: int, columns: int) -> dict[str, NDArray[np.float32]]:
    """`b` and `c`. The first two outputs are bias alone, and fix the range of every frame."""
    b, c = weights(columns, depth).T.copy(), weights(columns, 4)[None, :, 0].copy()
    b[:, :2], c[0, :2] = 0, (-3, 3)
    return {"b": b, "c": c}
