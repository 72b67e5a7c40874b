"""Decides between a defect, quantisation and health, in at most two compiles."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import onnx_ir as ir

from tidl_regress.catalog import Catalog
from tidl_regress.catalog.explain import Explanation, FailedModel
from tidl_regress.compare import LIMITS, NOISE_MARGIN
from tidl_regress.diagnose.advice import Advice, Adviser
from tidl_regress.diagnose.compiled import Compiled
from tidl_regress.diagnose.losses import Loss
from tidl_regress.graphs.nodes import Node, label
from tidl_regress.graphs.view import view
from tidl_regress.graphs.wiring import varying
from tidl_regress.harness.layers import FLOORS, GARBAGE, TracedLayer, faulty_layers
from tidl_regress.harness.noise import is_quantised, on_c7x
from tidl_regress.harness.runner import Runner
from tidl_regress.harness.subject import Subject
from tidl_regress.options import NAME_LISTS, Config, Options
from tidl_regress.outcome import Kind, Outcome, Stage
from tidl_regress.targets import Target

TELLING_IN_FLOAT = 1 / 50
"""A smaller error in float, as a share of the floor in fixed point, does that model no harm."""
REACH = 3
"""So many nodes after a layer, one may still set that layer's range."""
OWN_OVER_INHERITED = 2
"""A layer that adds no more than this many times its inherited error may only be calibrated badly."""
_WRONG = (Kind.WRONG_OUTPUT, Kind.WRONG_SHAPE)


class Conclusion(StrEnum):
    HEALTHY = "healthy"
    DEFECT = "defect"
    QUANTISATION = "quantisation"
    FAILED = "failed"
    """There are no outputs of the C7x to look into."""


@dataclass(frozen=True)
class Defect:
    layer: TracedLayer
    bits: int
    """Of the compile that shows it best. At 32 it is wrong even in float."""
    cases: Sequence[Explanation]
    neighbours: Sequence[str] = ()
    """Nodes around it that a known case says may have misled it."""

    @property
    def is_known(self) -> bool:
        return any(case.is_close for case in self.cases)

    @property
    def is_plain(self) -> bool:
        """So that it counts even where the outputs do not suffer."""
        return self.is_known or self.layer.error > max(LIMITS[16], NOISE_MARGIN**2 * self.layer.healthy)

    @property
    def inherits_as_much(self) -> bool:
        return self.layer.error <= OWN_OVER_INHERITED * (self.layer.inherited or 0)

    @property
    def suspects(self) -> list[str]:
        return [*self.layer.names, *self.neighbours]


@dataclass(frozen=True)
class Diagnosis:
    conclusion: Conclusion
    given: Compiled
    """The model with the user's options."""
    second: Compiled | None = None
    """In float, or with the first advice."""
    defects: Sequence[Defect] = ()
    losses: Sequence[Loss] = ()
    """The greatest first."""
    advice: Sequence[Advice] = ()
    notes: Sequence[str] = ()

    @property
    def compiles(self) -> int:
        return 1 + bool(self.second)


def diagnose(
    subject: Subject,
    runner: Runner,
    target: Target,
    catalog: Catalog,
    say: Callable[[str], None] = lambda doing: None,
) -> Diagnosis:
    say("Compiling and tracing.")
    given = Compiled.of(runner, subject, target)
    kind, bits, is_real = given.outcome.kind, given.options.bits, runner.backend.origin.runs_tidl
    if given.run.failure or kind is Kind.FALLBACK:
        return Diagnosis(Conclusion.FAILED, given)
    suspects = faulty_layers(given.layers, bits) if is_real else []
    notes = [f"There are no traces, since {given.why_untraced}."] if given.why_untraced else []
    in_float = None
    # Rounding can hide a defect. Only advice has a better use for the second compile.
    if (
        is_real
        and bits != 32
        and (suspects or kind is not Kind.ACCURACY_LOSS or _may_err_in_float(given, catalog))
    ):
        say("Compiling in float, where no rounding hides a defect.")
        in_float = given.again(_in_float(given.options), None)
        if in_float.run.failure:
            notes.append(f"The compile in float ended in {in_float.outcome}.")

    defects = _defects(given, suspects, in_float, catalog)
    if kind is Kind.OK and not any(defect.bits != bits or defect.is_plain for defect in defects):
        notes += [f"{each.layer.titles[-1]} is far off, but the outputs do not suffer." for each in defects]
        return Diagnosis(Conclusion.HEALTHY, given, in_float, notes=notes)
    # Where rounding alone ruins a model, calibration measures garbage and may set any range.
    is_ruined = kind is Kind.ACCURACY_LOSS and (given.outcome.healthy_error or math.inf) >= GARBAGE
    unsure = [each for each in defects if each.bits == bits and not each.is_known]
    if is_ruined or (bits != 32 and all(each in unsure and each.inherits_as_much for each in defects)):
        notes += [f"{x.layer.titles[-1]} is far off. Diagnose again once the loss is cured." for x in unsure]
        defects = [each for each in defects if each not in unsure]
    can_be_rounding = kind is not Kind.WRONG_SHAPE and bits != 32 and given.layers
    if defects or (kind in _WRONG and not can_be_rounding):
        return Diagnosis(Conclusion.DEFECT, given, in_float, defects, notes=notes)
    if not (given.layers and is_quantised(subject.job, given.run.placement)):
        return Diagnosis(Conclusion.QUANTISATION, given, notes=[*notes, *subject.advice(given.outcome)])

    return _advised(Diagnosis(Conclusion.QUANTISATION, given, in_float, notes=notes), catalog, say)


def _advised(found: Diagnosis, catalog: Catalog, say: Callable[[str], None]) -> Diagnosis:
    """With the losses and the advice, which the second compile tests if it is still free."""
    given, second, notes = found.given, found.second, [*found.notes]
    adviser = Adviser(given, catalog)
    advice, is_in_doubt = adviser.advice(), given.outcome.kind is Kind.WRONG_OUTPUT
    if is_in_doubt:
        notes.append("No layer is faulty, but the error is far above the prediction: a defect may be hidden.")
    if advice and not second:
        say("Compiling with the advice.")
        second = given.again(given.options.updated(advice[0].options), given.outcome.limit)
        advice, is_in_doubt = _after_trying(advice, second, catalog), second.outcome.kind is not Kind.OK
        if second.run.failure:
            notes.append("The advice did not run. Diagnose with those options to see why.")
        elif second.outcome.kind in _WRONG and (spoilt := faulty_layers(second.layers, second.options.bits)):
            notes.append(f"With the advice, {spoilt[0].titles[-1]} is faulty. Diagnose with those options.")
    if is_in_doubt and not any("tensor_bits" in each.options for each in advice):
        advice += adviser.last_resort()
    return replace(found, second=second, losses=adviser.losses.ranked(), advice=advice, notes=notes)


def _in_float(options: Options) -> Options:
    narrow = {name: value for name, value in options.tidl.items() if "16bit_names" not in name}
    return replace(options, tidl={**narrow, "tensor_bits": 32})


def _may_err_in_float(given: Compiled, catalog: Catalog) -> bool:
    model, placement = given.subject.job.model, given.run.placement
    offloaded = on_c7x(model, placement) if placement else set()
    nodes = [node for node in view(model).graph if label(node) in offloaded]
    return any(each.is_close for each in _explaining(nodes, given, [_in_float(given.options)], catalog))


def _defects(
    given: Compiled, suspects: Sequence[TracedLayer], in_float: Compiled | None, catalog: Catalog
) -> list[Defect]:
    """Those in float that the given compile has too, and the suspects that they cannot have upset."""
    floor = FLOORS[given.options.bits] * TELLING_IN_FLOAT

    def is_in_both(layer: TracedLayer) -> bool:
        same = [other for other in given.layers if not set(other.names).isdisjoint(layer.names)]
        return not same or any(not other.own or other.error > min(layer.error / 10, 1) for other in same)

    sure = (
        [layer for layer in in_float.layers if layer.is_faulty(floor) and is_in_both(layer)]
        if in_float
        else []
    )
    nodes = given.subject.job.model.graph.node
    upset = varying(nodes, [name for layer in sure for node in layer.nodes for name in node.output])
    found = [(layer, in_float or given) for layer in sure] + [
        (layer, given) for layer in suspects if layer.tensor not in upset
    ]
    order = {name: at for at, node in enumerate(nodes) for name in node.output}
    found.sort(key=lambda pair: order[pair[0].tensor])
    graph = view(given.subject.job.model, given.subject.job.inputs).graph
    return [_explained(layer, shown_by.options.bits, graph, given, catalog) for layer, shown_by in found]


def _explained(layer: TracedLayer, bits: int, graph: ir.Graph, given: Compiled, catalog: Catalog) -> Defect:
    """By the cases of its own nodes. Failing that, by those of its neighbours, which are only leads."""
    nodes = [node for node in graph if label(node) in layer.names]
    options = [given.options, *[_in_float(given.options)] * (bits == 32)]
    own = _explaining(nodes, given, options, catalog)
    if close := [each for each in own if each.is_close]:
        return Defect(layer, bits, close)
    around, last = [node for node in graph if any(x.name in layer.sources for x in node.outputs)], nodes[-1:]
    # In float no range is set, but the importer still rewrites a node for the sake of its reader.
    for _ in range(REACH if bits != 32 else 1):
        around += (last := [reader for node in last for reader in node.successors()])
    leads = [
        (label(node), x)
        for node in around
        for x in _explaining([node], given, options, catalog)
        if x.is_close
    ]
    cases = {each.case: replace(each, is_close=False) for each in (*own, *(lead for _, lead in leads))}
    return Defect(layer, bits, [*cases.values()], [*dict(leads)])


def _explaining(
    nodes: Sequence[Node], compiled: Compiled, options: Sequence[Options], catalog: Catalog
) -> list[Explanation]:
    configs, origin = [Config(compiled.target, each) for each in options], compiled.runner.backend.origin
    # One defect shows as any of these, by the sizes and by what follows it.
    outcomes = (Outcome(kind, Stage.HOST) for kind in (*_WRONG, Kind.ACCURACY_LOSS))
    failed = (FailedModel(nodes, configs, "", outcome, origin) for outcome in outcomes)
    return [*{each.case: each for model in failed for each in model.explanations(catalog)}.values()]


def _after_trying(advice: Sequence[Advice], tried: Compiled, catalog: Catalog) -> list[Advice]:
    """Where the first falls short, its own traces say what more is needed."""
    first = replace(advice[0], compiled=tried.outcome)
    if not (tried.outcome.kind is Kind.ACCURACY_LOSS and tried.options.bits == 8 and tried.layers):
        return [first, *advice[1:]]
    kept = {name: value for name, value in first.options.items() if name not in NAME_LISTS}
    more = [
        replace(each, options={**(kept if "tensor_bits" in each.options else first.options), **each.options})
        for each in Adviser(tried, catalog).advice()
    ]
    return [first, *more, *advice[1:]]
