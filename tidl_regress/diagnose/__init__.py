"""From wrong outputs to the layer, the cause and the way out. docs/diagnosing.md is the manual."""

from tidl_regress.diagnose.diagnosis import Conclusion, Diagnosis, diagnose

__all__ = ["Conclusion", "Diagnosis", "diagnose"]
