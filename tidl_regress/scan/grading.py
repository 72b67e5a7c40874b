"""Grades a match, by the case's status on the target and by where the matching nodes go."""

from collections.abc import Iterator, Sequence

from tidl_regress.catalog import Case
from tidl_regress.catalog.evidence import State
from tidl_regress.catalog.header import Symptom
from tidl_regress.catalog.status import FLOW_NAMES, Status, variants_for
from tidl_regress.catalog.variant import Variant
from tidl_regress.graphs.nodes import Node, label
from tidl_regress.offload import Prediction
from tidl_regress.options import Config
from tidl_regress.outcome import Basis, Stage
from tidl_regress.scan.result import Finding, Level


def graded(
    case: Case, status: Status, config: Config, suspects: Sequence[Node], prediction: Prediction
) -> Finding | None:
    """The finding for the nodes that the trigger fires on, if they make one."""
    header, offloaded = case.header, prediction.placement.offloaded
    is_broad, is_direct = header.trigger == "broad", status.state.is_issue and status.grade.is_direct
    if status.state is State.WORKS or (status.state is State.UNKNOWN and status.known.basis):
        return None
    variants = [v for v in variants_for(case, config.target, config.bits) if config.options.flow in v.flows]
    symptoms = {variant.failure.symptom for variant in variants}
    symptom = case.symptom_at(suspects, config) or (symptoms.pop() if len(symptoms) == 1 else header.symptom)
    nodes = list(map(label, suspects))
    doubts, is_remote = list(_doubts(status, is_broad)), _is_far(status, config, is_broad)
    if symptom is Symptom.FALLBACK:
        # Where nodes go is what the prediction knows best, so only direct evidence outranks it.
        if is_broad or not is_direct:
            nodes = [node for node in nodes if node not in offloaded]
        is_remote &= is_broad
    elif header.component == "onnxruntime":
        if not header.optimiser and offloaded.issuperset(nodes):
            if header.stage is Stage.HOST and not prediction.assumed:
                return None
            doubts.append("it is a fault on Arm, and the nodes are predicted to run on the C7x")
    elif not offloaded.isdisjoint(nodes):
        nodes = [node for node in nodes if node in offloaded or node in prediction.errors]
    elif status.state is State.NOT_OFFLOADED:
        return None
    elif not prediction.errors.keys() >= {*nodes}:
        # The nodes of a body are given no place.
        is_certain = prediction.doubted.isdisjoint(nodes) and prediction.reasons.keys() >= {*nodes}
        if is_certain and _needs_offload(case, status, config, variants):
            return None
        doubts.append("the nodes are predicted to stay on Arm")
        # The importer looks at every node, so it can still fail on one that it would not offload.
        is_remote |= is_broad and header.stage is not Stage.COMPILE
    if header.kind == "limit" and symptom is Symptom.COMPILE_ERROR and prediction.errors.keys() >= {*nodes}:
        is_remote = False  # the prediction backs it, and its way out is needed
    if not nodes:
        return None
    level = Level.REMOTE if is_remote else Level.POSSIBLE if doubts else Level.LIKELY
    basis = status.known.basis or Basis.REPORTED
    return Finding(
        case, level, tuple(nodes), symptom, basis, _words(case, status, config), not is_direct, tuple(doubts)
    )


def _needs_offload(case: Case, status: Status, config: Config, variants: Sequence[Variant]) -> bool:
    """Whether it strikes after the nodes are placed, and only those that go to the C7x."""
    seen = status.known.outcome
    was_placed = seen is not None and seen.placement is not None
    if not was_placed and case.header.stage not in {Stage.HOST, Stage.BOARD}:
        return False
    from tidl_regress.catalog.toy import toy_of  # Most scans build no toy.

    toys = (toy_of(case, variant.name, config.options.flow) for variant in variants if case.has_toy)
    return all(toy.is_offloaded(config.target) is not False for toy in toys)


def _is_far(status: Status, config: Config, is_broad: bool) -> bool:
    """Whether the evidence is too far away for this trigger. An exact one reaches further."""
    known, release = status.known, config.release
    is_foreign = known.soc != config.soc.name
    if not known.release:
        return not known.basis or (is_broad and is_foreign)
    if known.release not in release.lineage:
        return is_broad
    is_old = known.release.line[0] < release.line[0]
    if is_broad:
        return is_old or (is_foreign and known.release.line != release.line)
    return is_old and is_foreign and not status.state.is_issue


def _doubts(status: Status, is_broad: bool) -> Iterator[str]:
    if is_broad:
        yield "the trigger flags more than the evidence shows"
    if not status.known.basis:
        yield "no evidence is from this release or one before it"
    elif not (status.state.is_issue or status.known.inferred):
        yield f"the case's toy ends otherwise here: {status.known.what}"
    yield from (f"inferred: {step}" for step in status.known.inferred)


def _words(case: Case, status: Status, config: Config) -> str:
    known = status.known
    if not known.basis:
        return f"{Basis.REPORTED} elsewhere"
    words = known.source
    if case.header.component == "tidl" and known.flow:
        words += f" for {known.soc}" * (known.soc == config.soc.name)
        words += f", in {FLOW_NAMES.get(known.flow, known.flow)}"
    return words + (f"; fix promised for {status.promise}" if status.promise else "")
