"""A diagnosis as one HTML file that needs nothing else."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from tidl_regress.compare import Array
from tidl_regress.diagnose.diagnosis import Diagnosis
from tidl_regress.diagnose.report import MOST_LAYERS, Block, headline
from tidl_regress.harness.layers import TracedLayer

DECADES = range(-6, 3)
"""Of the chart's axis. Errors beyond it are drawn at its ends."""
PIXELS_PER_DECADE = 33
MOST_CELLS = 48
"""Along each side of the map of a tensor."""
MOST_BARS = 256


@dataclass(frozen=True)
class ErrorMap:
    """Where in a tensor its layer's own error lies, as root mean squares with the greatest at 1."""

    layer: TracedLayer
    plane: list[list[float]]
    """Over the last two axes."""
    channels: list[float]

    @classmethod
    def of(cls, layer: TracedLayer) -> "ErrorMap | None":
        if not layer.own or not layer.due or not math.isfinite(layer.error) or not layer.error:
            return None
        squares = np.nan_to_num(np.square(layer.seen[0].astype(float) - layer.due[0]), posinf=0)
        squares = squares.reshape((1,) * (3 - squares.ndim) + squares.shape)
        plane = squares.reshape(-1, *squares.shape[-2:]).mean(axis=0)
        channels = np.moveaxis(squares, 1 if layer.due[0].ndim != 2 else 2, 0)
        by_channel = channels.reshape(len(channels), -1).mean(axis=1)
        return cls(layer, _shades(plane, MOST_CELLS).tolist(), _shades(by_channel, MOST_BARS).tolist())


def page(diagnosis: Diagnosis, model: str, summary: Sequence[str], findings: Sequence[Block]) -> str:
    # Beside rounding, a defect that was found in float may not stand out.
    are_in_float = {defect.bits for defect in diagnosis.defects} == {32}
    shown = (are_in_float and diagnosis.second) or diagnosis.given
    layers, faulty = shown.layers, [defect.layer for defect in diagnosis.defects]
    named = faulty or [loss.layer for loss in diagnosis.losses[:MOST_LAYERS]]
    worst = named or sorted(layers, key=lambda layer: -layer.error)
    templates = Environment(
        loader=PackageLoader(__package__), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return templates.get_template("page.html").render(
        model=model,
        headline=headline(diagnosis),
        summary=summary,
        findings=findings,
        layers=layers,
        bits=shown.options.bits,
        # The two compiles may fuse their nodes in different ways.
        marked=[layer for layer in layers if any(layer.names[-1] in each.names for each in named)],
        mark="faulty" if faulty else "costly",
        effects={loss.layer.tensor: loss.effect for loss in diagnosis.losses},
        worst=next(filter(None, map(ErrorMap.of, worst)), None),
        decades=DECADES,
        level=_level,
        dedent=dedent,
    )


def _level(error: float) -> float:
    """In pixels from the top of the chart."""
    decade = np.clip(math.log10(error), DECADES[0], DECADES[-1]) if error > 0 else DECADES[0]
    return round(10 + PIXELS_PER_DECADE * float(DECADES[-1] - decade), 1)


def _shades(squares: Array, most: int) -> Array:
    """A cell that stands for several shows the worst."""
    for axis, size in enumerate(squares.shape):
        squares = np.maximum.reduceat(squares, np.arange(0, size, math.ceil(size / most)), axis)
    return np.asarray(np.sqrt(squares / (squares.max() or 1)).round(2))
