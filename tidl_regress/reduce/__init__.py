"""Shrinks a failing model to a toy that can be shared. The search knows only a check."""

from tidl_regress.reduce.reduction import Reduction, reduce_model
from tidl_regress.reduce.search import Attempt, Check, CheckBudget
from tidl_regress.reduce.sketch import Candidate

__all__ = ["Attempt", "Candidate", "Check", "CheckBudget", "Reduction", "reduce_model"]
