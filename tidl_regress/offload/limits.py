"""The trigger of a limit, which asks the rules that the predictor asks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from tidl_regress.graphs.affine import OnArm, source
from tidl_regress.graphs.answers import answered_once
from tidl_regress.graphs.neighbours import gives_model_output
from tidl_regress.graphs.nodes import Node, consumers, input_value, producer
from tidl_regress.offload.layer import Layer, Setup
from tidl_regress.offload.patterns import is_fused
from tidl_regress.offload.prediction import apart_from
from tidl_regress.offload.rule import Rule, stopping
from tidl_regress.offload.rules import in_force, rules_named
from tidl_regress.options import Config
from tidl_regress.targets import RELEASES, SOCS, Release, Target, find_release

_NO_PLANE = {"window_1d", "window_3d"}
"""An operator's later rules cannot judge a node that these refuse."""


@dataclass(frozen=True)
class LimitTrigger:
    rules: tuple[str, ...]
    """The names of the rules that the case is about."""
    where: Callable[[Node], object]
    as_in: Release | None

    def __call__(self, node: Node, config: Config) -> bool:
        return bool(self.where(node)) and any(self._refuses(name, node, config) for name in self.rules)

    def _refuses(self, name: str, node: Node, config: Config) -> bool:
        target, rules = _asked(name, node.op_type, self.as_in or config.release, config.soc.name, config.bits)
        if not rules:
            return False
        layer = Layer(node, Setup(target, config.options))
        first = next(stopping(rules, layer), None)
        return first is not None and first.name == name and not is_fused(layer)


def refused_by(
    *names: str, where: Callable[[Node], object] = lambda node: True, as_in: str = ""
) -> LimitTrigger:
    """A trigger for the nodes that one of these rules refuses, among those that `where` accepts.

    A release without the rule is judged like the nearest that has it, so that a run there still knows
    which nodes to watch. With `as_in`, every release is judged like that one.
    """
    if unknown := [name for name in names if not rules_named(name)]:
        raise ValueError(f"no offload rule is named {unknown[0]!r}")
    return LimitTrigger(names, where, find_release(as_in) if as_in else None)


@answered_once
def stays_on_arm(node: Node, config: Config) -> bool:
    """Whether a rule refuses it. For a trigger whose defect also depends on where a neighbour runs."""
    layer = Layer(node, Setup.of(config))
    first = next(stopping(in_force(node.op_type, layer.setup.target, config.bits), layer), None)
    return first is not None and not first.fatal and not is_fused(layer)


def leaves_subgraph(node: Node, index: int, config: Config) -> bool:
    """Whether an input that TIDL makes is also an output of the model, or is read outside its subgraph."""
    value, maker = input_value(node, index), producer(node, index)
    if value is None or maker is None or stays_on_arm(maker, config):
        return False
    return value.is_graph_output() or any(map(apart_from(maker, config), value.consumers()))


def ends_subgraph(node: Node, config: Config) -> bool:
    """Whether the importer takes its result for an output: the model gives it out, or it is read outside."""
    return gives_model_output(node) or any(map(apart_from(node, config), consumers(node)))


def starts_subgraph(node: Node, config: Config) -> bool:
    """Whether the importer takes its first variable input for an input of the model."""
    return (maker := source(node)) is None or apart_from(node, config)(maker)


def on_arm(config: Config) -> OnArm:
    """The same question, for a walk of the graph to ask."""
    return lambda node: stays_on_arm(node, config)


@cache
def _asked(name: str, op_type: str, release: Release, soc: str, bits: int) -> tuple[Target, list[Rule]]:
    """The target that stands for this one, and the rules that decide there."""
    target = Target(_nearest_with(name, release), SOCS[soc])
    rules = [rule for rule in in_force(op_type, target, bits) if rule.name in {name, *_NO_PLANE}]
    return target, rules if any(rule.name == name for rule in rules) else []


@cache
def _nearest_with(name: str, release: Release) -> Release:
    """The release or its nearest ancestor, or else the first of all, that has the rule."""
    rules, known = rules_named(name), sorted(RELEASES.values(), key=lambda each: each.order)
    return next(each for each in (*release.lineage, *known) if each.row and any(r.is_in(each) for r in rules))
