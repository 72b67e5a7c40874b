"""How far one output is from its float reference. docs/verdicts.md in tidl-regress explains the measure.

A bundle ships this very file, so it needs only Python 3.6 and numpy.
"""

import math
from typing import Any, Iterator, NamedTuple, Optional, Sequence, Tuple

import numpy as np

AMOUNTS, LABELS, RANKING = "amounts", "labels", "ranking"
"""What the numbers of an output can mean."""

ENOUGH_VALUES = 16
"""A part with fewer has no scale of its own."""
OFFSET_SHARE = 1 / 16
"""How much of a part's squared mean counts towards its scale."""
FAINTEST_SCORES = 1e-3
"""Scores that are all near 0 are judged by this share of the scale of those that matter."""
MANY_CLASSES = 100
"""Among so many, what counts most is which one wins."""
GAIN_WEIGHT = 8
"""A steady gain error counts this many times, since it does not average out in what reads the output."""
IMAGE_LEVELS = 32
"""Narrow integers with more values than this are an image. Its scale is at least as many levels."""
TILES = 8
"""Along each side of a label map."""


class Distance(NamedTuple):
    error: float
    """Of the worst part, by its own scale. Infinite where no number describes it."""
    coarse_error: float
    """The same, by a scale that is at least the whole output's. Small parts cannot inflate this one."""
    detail: str
    wrong_shape: bool = False
    despite_flaw: Optional[float] = None
    """The coarse error of the finite values, where NaN or a constant output makes both errors infinite."""

    @property
    def finite_error(self) -> float:
        return self.coarse_error if self.despite_flaw is None else self.despite_flaw


def distance(name: str, seen: Sequence[Any], reference: Sequence[Any], meaning: Optional[str]) -> Distance:
    """Both have an array for each frame. With no `meaning`, the reference's type and values tell."""
    for got, right in zip(seen, reference):
        # TIDL pads shapes with leading 1s, so axes of size 1 say nothing.
        if got is None or got.squeeze().shape != right.squeeze().shape:
            found = "is missing" if got is None else f"has shape {list(got.shape)}"
            return Distance(math.inf, math.inf, f"{name} {found}, expected {list(right.shape)}", True)
    seen = [got.reshape(right.shape) for got, right in zip(seen, reference)]
    if len({right.shape for right in reference}) == 1:
        return _between(name, np.stack(seen), np.stack(reference), meaning)
    # The shape depends on the data, as after NonZero.
    return max(_between(name, got[None], right[None], meaning) for got, right in zip(seen, reference))


def share_due_to_input(frames: Any) -> float:
    """How much of an output's variance comes from the input changing, and not from position."""
    total = frames.var(dtype=np.float64)
    return float(frames.var(axis=0, dtype=np.float64).mean() / total) if total else 0.0


def _between(name: str, seen: Any, reference: Any, meaning: Optional[str]) -> Distance:
    """From here on, the frames are on axis 0."""
    if ((seen == reference) | ((seen != seen) & (reference != reference))).all():
        return Distance(0.0, 0.0, f"{name} is exact")
    meaning, is_whole = meaning or _likely_meaning(reference), reference.dtype.kind in "biu"
    seen, reference = seen.astype(np.float64), reference.astype(np.float64)
    flaw, unmeasurable = _flaw(seen, reference), ~(np.isfinite(seen) & np.isfinite(reference))
    seen[unmeasurable] = reference[unmeasurable] = 0
    if not flaw and (seen == seen[0]).all() and share_due_to_input(reference) > 1e-3:
        flaw = "is the same for every input"
    found = _measured(name, seen, reference, meaning, is_whole)
    return Distance(math.inf, math.inf, f"{name} {flaw}", despite_flaw=found.coarse_error) if flaw else found


def _flaw(seen: Any, reference: Any) -> str:
    finite = np.isfinite(reference)
    if not np.isfinite(seen[finite]).all():
        return "holds NaN or infinity"
    is_alike = np.allclose(seen[~finite], reference[~finite], equal_nan=True)
    return "" if is_alike else "lacks the reference's NaN or infinity"


def _measured(name: str, seen: Any, reference: Any, meaning: str, is_whole: bool) -> Distance:
    if meaning == AMOUNTS:
        errors = list(_errors_of_amounts(seen, reference, is_whole))
        error, _, where = max(errors, key=lambda found: found[0])
        return Distance(error, max(coarse for _, coarse, _ in errors), f"{name}: error {error:.2g} {where}")
    shares = _wrong_ranks(seen, reference) if meaning == RANKING else _wrong_labels(seen, reference)
    share, where = max(shares, key=lambda found: found[0])
    # The distance between two indices means nothing; the share that differ is squared like an error.
    return Distance(share**2, share**2, f"{name}: {share:.0%} of the values differ {where}")


def _likely_meaning(reference: Any) -> str:
    if reference.dtype.kind not in "biu" or _is_an_image(reference):
        return AMOUNTS
    is_long = reference.ndim > 1 and reference.shape[-1] > 4
    return RANKING if is_long and _has_no_repeats(reference, -1) else LABELS


def _is_an_image(values: Any) -> bool:
    """Labels are few and start near 0; or else they come in flat patches, with jumps between them."""
    if values.dtype.kind == "b" or values.dtype.itemsize > 2:
        return False
    levels, steps = np.unique(values), np.abs(np.diff(values.ravel().astype(np.int32)))
    is_rich = len(levels) > IMAGE_LEVELS or (len(levels) > 8 and abs(int(levels[0])) > IMAGE_LEVELS)
    return is_rich and not ((steps == 0).mean() > 0.8 and np.median(steps[steps > 0]) > 2)


def _errors_of_amounts(seen: Any, reference: Any, is_whole: bool) -> Iterator[Tuple[float, float, str]]:
    """Each as its error, its coarse error, and where it is."""
    class_axis, least_energy, weights = _class_axis(reference), 0.0, 1
    if class_axis and reference.shape[class_axis] >= MANY_CLASSES:
        seen, weights = _by_the_winner(seen, reference, class_axis)
    yield from _gain_errors(seen - np.clip(seen - reference, -2, 2) if is_whole else seen, reference)
    if class_axis:
        # Roots weigh a change by what it does to the odds.
        faint = reference.max() / 64
        seen, reference = (np.sign(p + faint) * np.sqrt(np.abs(p + faint)) for p in (seen, reference))
        # A class that never wins is judged by the scale of one whole distribution.
        least_energy = reference.shape[class_axis] * reference.var()
    squares = weights * np.square(seen - reference)
    least_scale, whole = IMAGE_LEVELS**2 if is_whole else 0, _spread(reference)
    for axis in _axes(reference):
        means = _parts(squares, axis).mean(axis=1)
        floor = max(least_scale, least_energy * len(means) / reference.size)
        scales = np.maximum(_scales(_parts(reference, axis)), floor)
        worst = int((means / scales).argmax())
        coarse = (means / np.maximum(scales, whole)).max()
        yield float(means[worst] / scales[worst]), float(coarse), _place(axis, worst)


def _by_the_winner(seen: Any, reference: Any, axis: int) -> Tuple[Any, Any]:
    """What to judge, and its errors' weights. Where the right class wins, the tail may round to nothing."""
    chosen = np.take_along_axis(reference, np.expand_dims(seen.argmax(axis), axis), axis)
    is_right = (chosen == reference.max(axis, keepdims=True)) & (seen.max(axis, keepdims=True) > 0)
    step = min(np.min(seen, initial=1, where=seen > 0), 1 / 255) if (seen == 0).any() else 0
    return seen - is_right * np.clip(seen - reference, -step / 2, step / 2), np.where(is_right, 1 / 4, 2)


def _scales(parts: Any) -> Any:
    """For each row, the mean square that its error is a share of."""
    spreads, size = parts.var(axis=1), parts.shape[1]
    scales = np.where(_have_own_scales(parts), spreads + OFFSET_SHARE * np.square(parts.mean(axis=1)), np.inf)
    scores = _scores(parts)
    faint = _faint(parts) & ~scores
    for kin in scores, faint, ~(scores | faint):
        if kin.any():
            together = parts if kin.all() else parts[kin]
            # A few values may all be peaks, whose noise is greater than the rest's.
            share = max(1 / size, FAINTEST_SCORES) if kin is scores or size < ENOUGH_VALUES else 0
            least = share and share * _typical_square(together)
            scales[kin] = np.maximum(np.minimum(scales[kin], _spread(together)), least)
    return np.maximum(scales, spreads)


def _have_own_scales(parts: Any) -> Any:
    """Values at a row's ends may be a Relu's zeros or a padding, and say nothing. Class numbers do."""
    low, high = parts.min(axis=1, keepdims=True), parts.max(axis=1, keepdims=True)
    found = np.count_nonzero((low < parts) & (parts < high), axis=1) >= ENOUGH_VALUES
    if parts.shape[1] >= ENOUGH_VALUES:
        rest = ~found & (low < high)[:, 0]
        found[rest] = (parts[rest] % 1 == 0).all(axis=1)
    return found


def _faint(parts: Any) -> Any:
    """Short rows that a wide gap parts from the others, such as angles beside positions."""
    if not 4 <= parts.shape[1] < ENOUGH_VALUES:
        return np.zeros(len(parts), bool)
    peaks, are_dense = np.abs(parts).max(axis=1), parts.all(axis=1)
    ordered = np.sort(peaks[are_dense])
    below_gaps = ordered[:-1][ordered[1:] > 32 * ordered[:-1]]
    return are_dense & (peaks <= below_gaps.max(initial=0))


def _scores(parts: Any) -> Any:
    """The rows that lie between 0 and 1, unless they may do so by chance."""
    found = (parts.min(axis=1) >= 0) & (parts.max(axis=1) <= 1)
    if found.all() or not found.any():
        return found
    values = parts[found]
    are_many = np.count_nonzero(values) >= ENOUGH_VALUES or values.max() > 0.25
    stand_apart = parts.shape[1] >= 4 and np.median(np.abs(parts[~found])) > 8
    return found & (are_many and (stand_apart or parts.shape[1] >= ENOUGH_VALUES))


def _gain_errors(seen: Any, reference: Any) -> Iterator[Tuple[float, float, str]]:
    """Of the output, its scores, and each slice. A small slice's counts less: its weights are coarse."""
    groups, whole = [(seen.reshape(1, -1), reference.reshape(1, -1), 0.0, "")], _spread(reference)
    for axis in _axes(reference):
        got, right = _parts(seen, axis), _parts(reference, axis)
        if right.shape[1] >= ENOUGH_VALUES:
            groups.append((got, right, whole, " " + _place(axis, "{}")))
        scores = _scores(right)
        if scores.any() and not scores.all():
            groups.append((got[scores].reshape(1, -1), right[scores].reshape(1, -1), 0.0, " in its scores"))
    for got, right, least, where in groups if reference.size >= 4 else ():
        gain, sure = _gain(got, right)
        weights = np.minimum(1, np.square(right).mean(axis=1) / least) if least else 1
        errors = GAIN_WEIGHT * np.square(sure) * weights
        worst = int(errors.argmax())
        error = float(errors[worst])
        yield (
            error,
            error * (not where or bool(least)),
            f"from a gain of {gain[worst]:.3g}{where.format(worst)}",
        )


def _gain(seen: Any, reference: Any) -> Tuple[Any, Any]:
    """Of each row; and how far it is from 1, less what chance explains (three jackknife standard errors)."""
    squares = np.square(reference)
    energy = squares.sum(axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        gain = (seen * reference).sum(axis=1, keepdims=True) / energy
        pulls = reference * (seen - gain * reference) / (energy - squares)
        sure = np.abs(gain[:, 0] - 1) - 3 * np.sqrt(np.square(pulls).sum(axis=1))
        return gain[:, 0], np.where(sure > 0, sure, 0)


def _wrong_labels(seen: Any, reference: Any) -> Iterator[Tuple[float, str]]:
    """The share that is wrong: of the worst slice, of the worst class, and of the worst tile of a map."""
    wrong = seen != reference
    yield from _worst_shares(wrong)
    least = max(4 * ENOUGH_VALUES, reference[0].size / 1000)
    for frame, (got, right) in enumerate(zip(seen, reference)):
        labels, codes = np.unique(np.stack([got.ravel(), right.ravel()]), return_inverse=True)
        codes = codes.reshape(2, -1)
        sizes = np.maximum(np.bincount(codes[1], minlength=len(labels)), least)
        for side in codes:  # what a class gained, then what it lost
            shares = np.minimum(1, np.bincount(side, wrong[frame].ravel(), len(labels)) / sizes)
            yield float(shares.max()), f"in class {labels[shares.argmax()]:g} of input {frame}"
    sides = [axis for axis in _axes(reference) if axis and reference.shape[axis] >= ENOUGH_VALUES][-2:]
    if len(sides) == 2:
        tiles, steps = (
            wrong.astype(np.float64),
            [max(ENOUGH_VALUES, wrong.shape[axis] // TILES) for axis in sides],
        )
        for axis, step in zip(sides, steps):
            tiles = np.add.reduceat(tiles, np.arange(0, tiles.shape[axis], step), axis) / step
        at = np.unravel_index(tiles.argmax(), tiles.shape)
        row, column = (at[axis] * step for axis, step in zip(sides, steps))
        yield float(tiles.max()), f"in the tile at row {row}, column {column} of input {at[0]}"


def _wrong_ranks(seen: Any, reference: Any) -> Iterator[Tuple[float, str]]:
    """An index is wrong by how far it moved in its list. One that is gone counts more near the top."""
    axis = next((axis for axis in _axes(reference)[:0:-1] if _has_no_repeats(reference, axis)), None)
    if axis is None:
        yield from _wrong_labels(seen, reference)
        return
    got, right = np.moveaxis(seen, axis, -1), np.moveaxis(reference, axis, -1)
    length = right.shape[-1]
    costs = np.empty(right.shape)
    for at in np.ndindex(*right.shape[:-1]):
        places = {index: place for place, index in enumerate(got[at].tolist())}
        costs[at] = [
            abs(places[index] - place) if index in places else 2 * (length - place)
            for place, index in enumerate(right[at].tolist())
        ]
    shares = np.minimum(1, costs.mean(axis=-1, keepdims=True) / length)
    yield from _worst_shares(np.moveaxis(shares, -1, axis))


def _worst_shares(wrong: Any) -> Iterator[Tuple[float, str]]:
    for axis in _axes(wrong):
        shares = _parts(wrong, axis).mean(axis=1)
        yield float(shares.max()), _place(axis, int(shares.argmax()))


def _class_axis(reference: Any) -> int:
    """The axis along which the values are probabilities that add up to 1, or 0 if there is none."""
    if reference.min() >= 0 and reference.max() <= 1:
        for axis in _axes(reference)[1:]:
            if np.allclose(reference.sum(axis=axis), 1, atol=2e-3):
                return axis
    return 0


def _has_no_repeats(indices: Any, axis: int) -> bool:
    return bool(np.diff(np.sort(indices, axis), axis=axis).all())


def _spread(values: Any) -> float:
    return float(values.var() if np.ptp(values) else np.square(values).mean()) or 1.0


def _typical_square(values: Any) -> float:
    """Of the values that carry the signal. It is three times the variance of noise, and a lone peak's own."""
    squares = np.square(values - values.mean())
    return float((squares / squares.sum() * squares).sum()) if squares.any() else 0.0


def _axes(values: Any) -> Sequence[int]:
    return [axis for axis, size in enumerate(values.shape) if size > 1 or axis == 0]


def _parts(values: Any, axis: int) -> Any:
    """A row for each slice along the axis."""
    return np.moveaxis(values, axis, 0).reshape(values.shape[axis], -1)


def _place(axis: int, index: object) -> str:
    return f"at axis {axis - 1}, index {index}" if axis else f"at input {index}"
