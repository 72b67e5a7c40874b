"""The offload rules, in the order that TIDL checks them: the first to refuse a node gives the message."""

from functools import cache

from tidl_regress.offload.rule import Rule
from tidl_regress.offload.rules import (
    activation,
    arithmetic,
    convolution,
    every_node,
    indexing,
    layout,
    pooling,
    resize,
)
from tidl_regress.targets import Target

_FAMILIES = (every_node, convolution, pooling, arithmetic, activation, layout, indexing, resize)
RULES: tuple[Rule, ...] = tuple(rule for family in _FAMILIES for rule in family.RULES)
COMMON_RULES = tuple(rule for rule in RULES if not rule.operators)
"""The rules about every operator."""


def rules_for(op_type: str) -> tuple[Rule, ...]:
    """The rules about one operator, over all releases."""
    return tuple(rule for rule in RULES if op_type in rule.operators.split())


def rules_named(name: str) -> tuple[Rule, ...]:
    """The wordings of one limit, over all releases."""
    return tuple(rule for rule in RULES if name and rule.name == name)


@cache
def in_force(op_type: str, target: Target, bits: int) -> tuple[Rule, ...]:
    """All that a node is checked against. The fatal rules come last, as they see only accepted nodes."""
    return tuple(rule for rule in _checked(op_type) if rule.holds_for(target, bits))


@cache
def _checked(op_type: str) -> list[Rule]:
    about_it = (rule for rule in RULES if op_type in (rule.operators.split() or [op_type]))
    return sorted(about_it, key=lambda rule: rule.fatal)
