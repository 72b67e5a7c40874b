"""The cases, and what is known about each. Nothing here runs a model, and only model.py imports onnx."""

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.load import Catalog, load_catalog
from tidl_regress.checkout import PACKAGED_CASES

__all__ = ["PACKAGED_CASES", "Case", "Catalog", "load_catalog"]
