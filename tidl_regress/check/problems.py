"""Checks a case without any of TI's tools, so that a failure on them is TIDL's and not the case's."""

from collections.abc import Iterator
from functools import cache

import numpy as np
import onnx

from tidl_regress.catalog import Case, Catalog
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.toy import Toy, home_target
from tidl_regress.catalog.variant import Variant
from tidl_regress.check.corrupt import with_wrong_channel
from tidl_regress.compare import LIMITS, compare, share_due_to_input
from tidl_regress.errors import UserError
from tidl_regress.graphs.cpu import run_on_cpu
from tidl_regress.graphs.nodes import label, variable_inputs
from tidl_regress.graphs.quick_import import ir
from tidl_regress.graphs.view import view
from tidl_regress.harness.testability import doubt_about, excess_noise
from tidl_regress.logs.signature import flatten
from tidl_regress.offload import predict
from tidl_regress.offload.preconditions import unloadable
from tidl_regress.options import Config, Options
from tidl_regress.targets import RELEASES, Target
from tidl_regress.toys.healthy import HEALTHY_ON, healthy_models

MAX_TOY_BYTES = 1 << 20


def problems(case: Case, catalog: Catalog) -> list[str]:
    """What is wrong with a case; empty if nothing is."""
    found = [f"related: no case is named {name}" for name in case.header.related if name not in catalog.cases]
    for signature in case.header.signatures:
        if signature.excerpt and not signature.seen_in(flatten(signature.excerpt)):
            found.append(f"the signature {signature.fragments} does not match its excerpt")
    try:
        _ = case.observations, case.header.trigger and case.code
        if case.header.trigger == "exact":
            found += _false_alarms(case)
        for variant in case.variants if case.has_toy else ():
            found += [f"{variant.name}: {problem}" for problem in _variant_problems(case, variant)]
    except UserError as error:
        found.append(str(error))
    return found


def _false_alarms(case: Case) -> Iterator[str]:
    """With default options, on the SoC and at the bit width of each variant."""
    settings = {(home_target(case, variant).soc, variant.options.bits) for variant in case.variants}
    configs = [
        Config(Target(RELEASES[HEALTHY_ON], soc), Options({"tensor_bits": bits})) for soc, bits in settings
    ]
    for name, graph in _healthy_graphs().items():
        if nodes := {label(node) for config in configs for node in case.suspects(graph, config)}:
            yield (
                f"the trigger is marked exact, but fires on {', '.join(sorted(nodes))} of a healthy {name}; "
                "narrow it, or mark it broad"
            )


@cache
def _healthy_graphs() -> dict[str, ir.Graph]:
    return {name: view(model).graph for name, model in healthy_models().items()}


def _variant_problems(case: Case, variant: Variant) -> Iterator[str]:
    toy, target = Toy(case, variant, variant.flows[0]), home_target(case, variant)
    suspects = toy.triggered(target)
    if not suspects:
        yield f"the trigger finds nothing in the toy on {target}"
    if wrongly := toy.twin.triggered(target):
        yield f"the trigger fires on {', '.join(sorted(wrongly))} of the twin on {target}"
    if Toy(case, variant, toy.flow).job.digest != toy.job.digest:
        yield "the toy or its inputs differ from one build to the next"
    for name, each in {"toy": toy, "twin": toy.twin}.items():
        invalid = list(_model_problems(each, target))
        for problem in invalid or [*_reference_problems(each), *_noise_problems(each, target)]:
            yield f"{name}: {problem}"
        if each is toy and not invalid:
            yield from _sensitivity_problems(toy, suspects)


def _model_problems(toy: Toy, target: Target) -> Iterator[str]:
    for node in toy.graph:
        for value in variable_inputs(node):
            if value.producer() is None and not value.is_graph_input():
                yield f"{label(node)} reads {value.name}, which nothing defines"
    try:
        onnx.checker.check_model(toy.model, full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        yield f"not valid ONNX: {error}"
    if toy.model.ByteSize() > MAX_TOY_BYTES:
        yield f"it has {toy.model.ByteSize():,} bytes; a toy has at most {MAX_TOY_BYTES:,}"
    may_be_the_point = not toy.is_twin and toy.variant.failure.symptom is Symptom.COMPILE_ERROR
    if unloadable(toy.model, target.release) and not may_be_the_point:
        # ONNX Runtime needs no kernel for a node that TIDL takes.
        on_arm = predict(toy.viewed, Config(target, toy.job.options)).placement.arm
        if too_new := unloadable(toy.model, target.release, on_arm):
            yield too_new


def _reference_problems(toy: Toy) -> Iterator[str]:
    if not toy.states_right_values:
        if doubt := doubt_about(toy.job, toy.reference):
            yield f"{doubt}; state the values with right_values()"
    elif toy.is_twin:
        # The toy may meet a defect of this very runtime. The healthy twin does not, so it tests the function.
        difference = compare(run_on_cpu(toy.model, toy.job.inputs), toy.reference)
        if difference.error > LIMITS[32]:
            yield f"right_values() disagrees with ONNX Runtime ({difference.detail})"
    for name in toy.reference[0]:
        frames = np.stack([frame[name] for frame in toy.reference])
        if frames.dtype.kind == "f" and not np.isfinite(frames).all():
            yield f"{name} holds NaN or infinity"
    if all(
        share_due_to_input(np.stack([frame[name] for frame in toy.reference])) < 0.1
        for name in toy.reference[0]
    ):
        yield "its outputs hardly depend on its inputs"


def _noise_problems(toy: Toy, target: Target) -> Iterator[str]:
    header = toy.case.header
    noise = excess_noise(toy.job, target) if header.component == "tidl" else None
    if (header.kind, header.symptom) == ("limit", Symptom.ACCURACY_LOSS) and not toy.is_twin:
        if not noise:
            yield "it is to show a limit of fixed point, but healthy rounding does it no harm"
    elif noise:
        yield noise


def _sensitivity_problems(toy: Toy, suspects: frozenset[str]) -> Iterator[str]:
    healthy = run_on_cpu(toy.model, toy.job.inputs)
    # A trigger may fire on every node of a long chain; the first and last stand for the rest.
    in_order = [name for name in map(label, toy.graph) if name in suspects]
    for name in dict.fromkeys(in_order[:1] + in_order[-1:]):
        if corrupted := with_wrong_channel(toy.model, name):
            difference = compare(run_on_cpu(corrupted, toy.job.inputs), healthy)
            if difference.error <= LIMITS[toy.job.options.bits]:
                yield f"a wrong channel after {name} would pass ({difference.detail})"
