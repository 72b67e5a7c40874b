"""The range that TIDL's calibration ends with. It averages the frames' extremes, so outliers saturate.

Each iteration measures the saturated values again, and the range shrinks further.
`frames` has a row for each frame, with its least and greatest value.
"""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import onnx_ir as ir

from tidl_regress.backends.embedded.formats import Format
from tidl_regress.compare import Array

Ranges = Mapping[ir.Value, Sequence[tuple[float, float]]]

_GROWTH_IF_SATURATED = 1.025


def settled(
    frames: Array, form_for: Callable[[float, float], Format | None], iterations: int, *, grows: bool
) -> Format | None:
    """With `grows`, a frame that saturates widens the range a little."""
    form = form_for(*frames.mean(axis=0))
    for _ in range(iterations if len(frames) > 1 else 0):
        if form:
            form = form_for(*_measured_again(frames, form, grows))
    return form


def span_of(slices: Sequence[Array], iterations: int) -> tuple[float, float]:
    """A tensor that is read only in slices is given their ranges, which are narrower than its own."""
    low, high = -np.inf, np.inf
    for _ in range(1 + iterations):
        means = np.array([frames.clip(low, high).mean(axis=0) for frames in slices])
        low, high = float(means.min()), float(means.max(initial=0))
    return low, high


def _measured_again(frames: Array, form: Format, grows: bool) -> tuple[float, float]:
    least, most = form.low / form.scale, form.high / form.scale
    low = high = 0.0
    for count, (frame_low, frame_high) in enumerate(frames.clip(least, most).tolist(), 1):
        low += (frame_low - low) / count
        high += (frame_high - high) / count
        if grows and count > 1 and frame_high >= most:
            high *= _GROWTH_IF_SATURATED
        elif grows and count > 1 and frame_low <= least:
            low *= _GROWTH_IF_SATURATED
    return low, high
