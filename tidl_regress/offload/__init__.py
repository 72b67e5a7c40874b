"""Which nodes each release takes for the C7x, and how it cuts them into subgraphs."""

from tidl_regress.offload.limits import (
    ends_subgraph,
    leaves_subgraph,
    on_arm,
    refused_by,
    starts_subgraph,
    stays_on_arm,
)
from tidl_regress.offload.operators import OPERATORS
from tidl_regress.offload.prediction import Prediction, apart_from, predict
from tidl_regress.offload.rule import Rule
from tidl_regress.offload.rules import COMMON_RULES, rules_for, rules_named

__all__ = [
    "COMMON_RULES",
    "OPERATORS",
    "Prediction",
    "Rule",
    "apart_from",
    "ends_subgraph",
    "leaves_subgraph",
    "on_arm",
    "predict",
    "refused_by",
    "rules_for",
    "rules_named",
    "starts_subgraph",
    "stays_on_arm",
]
