"""Whether an error over the limit is put down to a defect or to rounding."""

from dataclasses import replace

import numpy as np
import pytest

from tests.embedded.support import config, toy
from tidl_regress.backends.base import Run
from tidl_regress.backends.embedded import EmbeddedBackend, fixed_point_outputs
from tidl_regress.catalog.evidence import Known
from tidl_regress.compare import compare
from tidl_regress.graphs import floats, weights
from tidl_regress.graphs.cpu import run_on_cpu, seeded_inputs
from tidl_regress.harness import subject as judging
from tidl_regress.harness.noise import every_node
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.job import Job
from tidl_regress.outcome import Kind, Origin, Outcome, Stage
from tidl_regress.results.changes import Change, classify
from tidl_regress.results.verdict import Verdict, judge

TARGET = config().target
HEAD = toy(
    "boxes = Mul(x, pixels) scores = Sigmoid(x) y = Concat<axis=1>(boxes, scores)",
    shape=(1, 4, 400),
    pixels=floats(640),
)


def subject_of(model, limit=None, **settings):
    inputs = seeded_inputs(model)
    return Subject(
        Job(model, inputs, config(**settings).options), run_on_cpu(model, inputs), None, limit=limit
    )


def in_fixed_point(subject, change=lambda y: y):
    job, placement = subject.job, every_node(subject.job.model)
    healthy = fixed_point_outputs(
        job.model, job.inputs, replace(config(), options=job.options), placement.offloaded
    )
    return subject.assess(Run([{"y": change(frame["y"])} for frame in healthy], placement=placement), TARGET)


def test_scores_that_share_a_scale_with_boxes_are_a_loss_of_accuracy_with_advice():
    seen = Runner(EmbeddedBackend()).observe(subject_of(HEAD), TARGET)
    assert seen.outcome.kind is Kind.ACCURACY_LOSS
    assert judge(Known(), seen.outcome, Origin.TIDL) is Verdict.NEW
    assert "--bits 16" in seen.notes[-1]
    assert in_fixed_point(subject_of(HEAD, bits=16)).kind is Kind.OK
    assert in_fixed_point(subject_of(HEAD, limit=1e4)).kind is Kind.OK


def test_lost_scores_do_not_excuse_wrong_boxes():
    assert in_fixed_point(subject_of(HEAD), lambda y: y[..., ::-1]).kind is Kind.WRONG_OUTPUT


def test_an_output_that_rounds_to_nothing_does_not_excuse_a_far_worse_one():
    faint = subject_of(toy("s = Softmax(x) y = Relu(s)", shape=(1, 2000)))
    assert in_fixed_point(faint).kind is Kind.ACCURACY_LOSS
    assert in_fixed_point(faint, lambda y: y + 0.1).kind is Kind.WRONG_OUTPUT


def test_a_detector_with_nothing_to_detect_may_be_a_step_off_and_no_more():
    empty = subject_of(toy("logits = Sub(x, far) y = Sigmoid(logits)", far=floats(18)), bits=16)
    assert in_fixed_point(empty, lambda y: y + 2**-15).kind is Kind.ACCURACY_LOSS
    assert in_fixed_point(empty, lambda y: y + 2**-10).kind is Kind.WRONG_OUTPUT


def test_one_infinity_that_rounding_explains_does_not_excuse_the_other_values():
    right = np.random.default_rng(0).normal(size=(4, 32))
    spoilt = np.where(right == right.max(), np.inf, right)
    healthy, alike, negated = (compare([{"y": y}], [{"y": right}]) for y in (spoilt, spoilt, -spoilt))
    assert alike.beyond_noise(healthy, 0.05) is None
    assert negated.beyond_noise(healthy, 0.05).detail == "y holds NaN or infinity"


@pytest.mark.parametrize("style", [0, 4])
@pytest.mark.parametrize("gain", [3, 20, 40])
def test_a_classifier_of_1000_classes_passes_without_the_healthy_error_being_sought(gain, style, monkeypatch):
    model = toy("a = Gemm(x, w) y = Softmax<axis=1>(a)", shape=(1, 64), w=weights(64, 1000) * gain)
    monkeypatch.setattr(judging, "healthy_difference", None)
    outcome = in_fixed_point(subject_of(model, options={"advanced_options:quantization_scale_type": style}))
    assert (outcome.kind, outcome.healthy_error) == (Kind.OK, None)


def sensitive(depth):
    """Each layer widens a difference between two inputs."""
    layers = " ".join(f"a{at} = MatMul(t{at}, w) t{at + 1} = Sin(a{at})" for at in range(depth))
    return toy(f"t0 = Identity(x) {layers} y = Identity(t{depth})", shape=(8, 32), w=weights(32, 32) * 6)


def one_ulp_off(subject):
    inputs = [{"x": np.nextafter(frame["x"], 2)} for frame in subject.job.inputs]
    return Run(run_on_cpu(subject.job.model, inputs))


@pytest.mark.parametrize("depth", [5, 7])
def test_in_float_a_deep_network_may_move_as_far_as_its_own_rounding_moves_it(depth):
    subject = subject_of(sensitive(depth))
    run = one_ulp_off(subject)
    outcome = subject.assess(run, TARGET)
    assert outcome.kind is Kind.OK
    assert 1e-8 < outcome.error < 1e-3
    assert replace(subject, limit=1e-8).assess(run, TARGET).kind is Kind.ACCURACY_LOSS
    assert (
        subject.assess(Run([{"y": -frame["y"]} for frame in run.outputs]), TARGET).kind is Kind.WRONG_OUTPUT
    )


def test_in_float_a_calm_model_gets_no_such_room_and_a_chaotic_one_no_pass():
    calm, chaotic = subject_of(sensitive(1)), subject_of(sensitive(40))
    off = Run([{"y": frame["y"] + 1e-3} for frame in calm.reference])
    assert calm.assess(off, TARGET).kind is Kind.WRONG_OUTPUT
    assert chaotic.assess(one_ulp_off(chaotic), TARGET).kind is Kind.ACCURACY_LOSS


def test_a_defect_that_this_runtime_shares_is_not_taken_for_noise():
    subject = subject_of(sensitive(1))
    stated = replace(subject, reference=[{"y": frame["y"] + 1e-3} for frame in subject.reference])
    assert stated.assess(Run(subject.reference), TARGET).kind is Kind.WRONG_OUTPUT


def outcome(kind, error, measure=2):
    return Outcome(kind, Stage.HOST, error=error, limit=0.05, measure=measure)


OK, LOSS, WRONG = outcome(Kind.OK, 0.001), outcome(Kind.ACCURACY_LOSS, 0.1), outcome(Kind.WRONG_OUTPUT, 1)


@pytest.mark.parametrize(
    ("before", "after", "change"),
    [
        (OK, LOSS, Change.REGRESSED),
        (LOSS, OK, Change.FIXED),
        (LOSS, LOSS, Change.SAME),
        (LOSS, replace(LOSS, error=0.3), Change.LESS_ACCURATE),
        (LOSS, WRONG, Change.WORSE_FAILURE),
        (WRONG, LOSS, Change.MORE_ACCURATE),
        (WRONG, replace(LOSS, error=2), Change.LESS_ACCURATE),
        (replace(OK, measure=None), replace(OK, error=0.04), Change.NOT_COMPARABLE),
        (replace(WRONG, measure=None), OK, Change.NOT_COMPARABLE),
        (replace(OK, measure=None), Outcome(Kind.CRASH, Stage.HOST), Change.REGRESSED),
    ],
)
def test_how_a_loss_of_accuracy_and_the_first_measure_rank(before, after, change):
    assert classify(before, after)[0] is change


def test_an_observed_loss_of_accuracy_does_not_excuse_a_wrong_output():
    assert (
        judge(Known.observed(LOSS, "the release before", Origin.TIDL), WRONG, Origin.TIDL) is Verdict.CHANGED
    )
