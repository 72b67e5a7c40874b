"""The cases, and what is known about each. Loading them does not import onnx."""

from tidl_regress.catalog.case import Case
from tidl_regress.catalog.load import Catalog, load_catalog
from tidl_regress.checkout import PACKAGED_CASES

__all__ = ["PACKAGED_CASES", "Case", "Catalog", "load_catalog"]
