"""This project's model of TIDL: the offload rules, with healthy fixed-point arithmetic."""

from tidl_regress.backends.embedded.backend import EmbeddedBackend
from tidl_regress.backends.embedded.fixed_point import fixed_point_outputs
from tidl_regress.backends.embedded.optimiser import optimised
from tidl_regress.offload import COMMON_RULES, predict, rules_for

__all__ = ["COMMON_RULES", "EmbeddedBackend", "fixed_point_outputs", "optimised", "predict", "rules_for"]
