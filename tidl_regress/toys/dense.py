"""Operands for a Gemm toy that calibration does not clip, even with a single row."""

import numpy as np
import onnx
from numpy.typing import NDArray

from tidl_regress.graphs import parse
from tidl_regress.graphs.build import weights


def steady_operands(depth: int, columns: int) -> dict[str, NDArray[np.float32]]:
    """`b` and `c`. The first two outputs read only the ones of `steady_rows`, and fix each frame's range.

    A large bias would do that too, but TIDL clips it.
    """
    b, c = weights(columns, depth).T.copy(), weights(columns, 4)[None, :, 0] / np.float32(8)
    b[:, :2] = 0
    b[0, :2] = (-2.5, 2.5)
    return {"b": b, "c": c}


def steady_rows(rng: np.random.RandomState, rows: int, depth: int) -> NDArray[np.float32]:
    """`a`: noise, with a first column of ones."""
    a = rng.uniform(-1, 1, (rows, depth)).astype(np.float32)
    a[:, 0] = 1
    return a


def gemm_of_constant_a(
    rows: int, columns: int, *, bias: bool = False, transposed: int = 0
) -> onnx.ModelProto:
    """The weights come first, and the model's input is B."""
    shape = [columns, 8] if transposed else [8, columns]
    text = f"toy (float{shape} b) => (y) {{ [dense] y = Gemm<transB={transposed}>(a, b{', c' * bias}) }}"
    a = weights(rows, 8)
    return parse(text, a=a, c=weights(columns)) if bias else parse(text, a=a)
