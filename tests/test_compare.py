import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from tidl_regress.compare import LIMITS, compare
from tidl_regress.graphs import parse
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.graphs.meanings import meanings
from tidl_regress.outcome import Kind

REFERENCE = np.random.RandomState(0).normal(3, 1, (4, 1, 256, 32, 32)).astype(np.float32)


def judged(seen, reference=REFERENCE, bits=8):
    return compare([{"y": frame} for frame in seen], [{"y": frame} for frame in reference]).kind(LIMITS[bits])


def spoilt(where, value):
    seen = REFERENCE.copy()
    seen[where] = value
    return seen


@pytest.mark.parametrize("scale", [1, 1e-22, 1e12])
def test_8_bit_noise_passes_with_room_to_spare_and_a_wrong_channel_fails_at_any_scale(scale):
    step = np.abs(REFERENCE).max() / 127
    rounded = np.round(REFERENCE / step) * step
    assert compare([{"y": rounded[0] * scale}], [{"y": REFERENCE[0] * scale}]).error < LIMITS[8] / 100
    assert judged(rounded * scale, REFERENCE * scale, bits=32) is Kind.WRONG_OUTPUT
    assert judged(spoilt(np.s_[:, :, 7], 3) * scale, REFERENCE * scale) is Kind.WRONG_OUTPUT


@pytest.mark.parametrize(
    ("where", "value"),
    [
        (np.s_[..., -1, :], 3),
        (np.s_[..., 0], 3),
        (np.s_[3], 3),
        (np.s_[2, 0, 0, 0, 0], np.nan),
        (np.s_[...], 3),
    ],
    ids=["border row", "border column", "last input", "one NaN", "constant"],
)
def test_a_local_fault_fails(where, value):
    assert judged(spoilt(where, value)) is Kind.WRONG_OUTPUT


def test_an_output_that_ignores_its_input_fails_even_when_close():
    reference = REFERENCE[:1] + 0.1 * REFERENCE[::-1]
    assert judged([reference.mean(axis=0)] * 4, reference) is Kind.WRONG_OUTPUT


def test_shapes_count_without_their_ones():
    assert judged(REFERENCE[:, None, None]) is Kind.OK
    assert judged(REFERENCE.reshape(4, 1, 32, 256, 32)) is Kind.WRONG_SHAPE
    assert judged(REFERENCE[:3]) is Kind.WRONG_SHAPE


def test_every_output_counts():
    frame = {"first": REFERENCE[0], "second": REFERENCE[1]}
    assert compare([frame | {"second": -REFERENCE[1]}], [frame]).kind(LIMITS[8]) is Kind.WRONG_OUTPUT
    assert compare([{"first": REFERENCE[0]}], [frame]).kind(LIMITS[8]) is Kind.WRONG_SHAPE


def test_indices_are_right_or_wrong_and_never_near():
    labels = REFERENCE.argmax(axis=2)
    flipped, shifted = labels.copy(), labels.copy()
    flipped[0, 0, 0, 0] += 200
    shifted[..., 0] += 1
    assert (judged(flipped, labels), judged(shifted, labels)) == (Kind.OK, Kind.WRONG_OUTPUT)


def detections(rng, frames=2):
    """Four rows of boxes in pixels, then 80 of scores that are near 0 except for a few objects."""
    found = np.concatenate(
        [rng.uniform(0, 640, (frames, 1, 4, 8400)), rng.beta(1, 3000, (frames, 1, 80, 8400))], 2
    )
    found[:, 0, [4, 4, 20, 61], [10, 11, 4000, 8000]] = 0.9, 0.8, 0.7, 0.85
    return found.astype(np.float32)


@pytest.mark.parametrize("axes", [(0, 1, 2, 3), (0, 1, 3, 2)], ids=["rows", "columns"])
def test_scores_beside_boxes_are_judged_as_scores(axes):
    reference = detections(np.random.RandomState(0), frames=1)

    def with_scores(change):
        seen = reference.copy()
        seen[:, :, 4:] = change(seen[:, :, 4:])
        return judged(seen.transpose(axes), reference.transpose(axes))

    assert with_scores(lambda scores: np.round(scores * 255) / 255) is Kind.OK
    for fault in (
        np.zeros_like,
        lambda s: 1 - s,
        lambda s: np.where(s == np.float32(0.7), 0, s),
        lambda s: s * 0.7,
    ):
        assert with_scores(fault) is Kind.WRONG_OUTPUT


def test_a_small_channel_counts_but_one_that_a_relu_all_but_silences_does_not():
    reference = np.random.RandomState(0).normal(0, 1, (4, 1, 8, 16, 16))
    reference[:, :, 2] /= 1000
    assert judged(np.round(reference, 2), reference) is Kind.WRONG_OUTPUT
    reference[:, :, 2] = 0
    reference[0, 0, 2, 0, :3] = 0.001, 0.002, 0.004
    assert judged(np.round(reference, 2), reference) is Kind.OK


@pytest.mark.parametrize("shape", [(4, 1, 16, 8, 8), (4, 1, 1000), (1, 1, 10)])
@pytest.mark.parametrize("gain", [0.85, 1.1])
def test_a_steady_gain_fails_where_as_much_noise_passes(shape, gain):
    reference, noise = np.random.RandomState(0).normal(0, 1, (2, *shape))
    assert judged(reference * gain + noise / 100, reference) is Kind.WRONG_OUTPUT
    assert judged(reference + np.sign(noise) * (gain - 1) * reference.std(), reference) is Kind.OK


def softmax(logits):
    return np.exp(logits) / np.exp(logits).sum(axis=-1, keepdims=True)


@pytest.mark.parametrize("spread", [0.5, 2, 5])
def test_probabilities_may_shift_but_not_change_their_winner(spread):
    logits, noise = np.random.RandomState(0).normal(0, spread, (2, 4, 1, 1000))
    logits[..., 7] = logits.max(axis=-1) + spread
    reference = softmax(logits)
    step = reference.max() / 255
    assert judged(np.round(softmax(logits + noise / 25) / step) * step, reference) is Kind.OK
    lost = logits.copy()
    lost[2, 0, 7] = 0
    for seen in softmax(lost), np.roll(reference, 1, -1), reference * 0.85, softmax(logits / 2):
        assert judged(seen, reference) is Kind.WRONG_OUTPUT


@pytest.mark.parametrize("dtype", [np.int64, np.uint8])
@pytest.mark.parametrize(("side", "label"), [(110, 1), (60, 1), (20, 2)])
def test_a_label_map_may_shift_its_edges_but_not_lose_an_object(dtype, side, label):
    reference = np.zeros((1, 1, 512, 512), dtype)
    reference[..., 300:, :] = 1
    without = reference.copy()
    reference[..., 40 : 40 + side, 100 : 100 + side] = label
    shifted = reference.copy()
    shifted[..., 40, 100 : 100 + side] = 0
    assert (judged(shifted, reference), judged(without, reference)) == (Kind.OK, Kind.WRONG_OUTPUT)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(("low", "high"), [(2, 254), (100, 130)], ids=["full range", "flat"])
def test_an_image_may_be_two_levels_off(low, high, bits):
    rng = np.random.RandomState(0)
    image = rng.randint(low, high, (2, 1, 3, 32, 32)).astype(np.uint8)
    for off in 2, rng.randint(-2, 3, image.shape):
        assert judged((image + off).astype(np.uint8), image, bits) is Kind.OK
    assert judged(image[:, :, ::-1], image, bits) is Kind.WRONG_OUTPUT


def test_the_model_tells_labels_from_an_image():
    model = parse("net (float[1,150,32,32] x) => (y) { best = ArgMax<axis=1>(x) y = Cast<to=2>(best) }")
    reference = run_on_cpu(model, seeded_inputs(model))
    seen = [{"y": frame["y"] + 1} for frame in reference]
    assert compare(seen, reference).error < LIMITS[8] < compare(seen, reference, meanings(model)).error


def test_neighbours_in_a_ranking_may_swap_but_its_head_may_not_go():
    ranking = np.argsort(REFERENCE[:, 0, :, 0, 0])[:, :5]
    assert judged(ranking[:, [0, 1, 3, 2, 4]], ranking) is Kind.OK
    assert judged(ranking[:, ::-1], ranking) is Kind.WRONG_OUTPUT
    assert judged(np.where(ranking == ranking[0, 0], 999, ranking), ranking) is Kind.WRONG_OUTPUT


def test_a_few_angles_beside_positions_and_class_numbers_beside_boxes_count():
    rng = np.random.RandomState(0)
    poses = rng.normal(0, 1, (4, 1, 6)) * [900, 900, 900, 0.1, 0.1, 0.1]
    assert judged(np.round(poses, 2), poses) is Kind.OK
    assert judged(np.round(poses), poses) is Kind.WRONG_OUTPUT
    found = np.zeros((1, 1, 100, 6))
    found[..., :3, :] = [[30, 60, 500, 600, 0.9, 2], [10, 90, 400, 200, 0.8, 7], [5, 9, 300, 80, 0.6, 2]]
    assert judged(np.where(found == 7, 3, found), found) is Kind.WRONG_OUTPUT


def test_the_tail_of_1000_classes_may_round_to_nothing_but_not_the_winner():
    logits = np.random.RandomState(0).normal(0, 0.5, (4, 1, 1000))
    logits[..., 7] = 3
    reference = softmax(logits)
    assert judged(np.round(reference * 256) / 256, reference) is Kind.OK
    assert judged(np.round(reference * 16) / 16, reference) is Kind.WRONG_OUTPUT


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_any_two_outputs_that_differ_get_an_error_above_0(data):
    dtype = data.draw(st.sampled_from([np.float32, np.float16, np.uint8, np.int64, bool]))
    outputs = arrays(dtype, data.draw(array_shapes(min_dims=1, max_dims=4, max_side=5)))
    seen, reference = data.draw(outputs), data.draw(outputs)
    with np.errstate(divide="raise", invalid="raise"):
        error = compare([{"y": np.asarray(y)} for y in seen], [{"y": np.asarray(y)} for y in reference]).error
    assert (error > 0) != np.array_equal(seen, reference, equal_nan=seen.dtype.kind == "f")
