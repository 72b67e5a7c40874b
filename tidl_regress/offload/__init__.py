"""Which nodes each release takes for the C7x, and how it cuts them into subgraphs."""

from tidl_regress.offload.operators import OPERATORS, Support
from tidl_regress.offload.prediction import Prediction, predict
from tidl_regress.offload.rule import Rule, Source
from tidl_regress.offload.rules import COMMON_RULES, rules_for

__all__ = ["COMMON_RULES", "OPERATORS", "Prediction", "Rule", "Source", "Support", "predict", "rules_for"]
