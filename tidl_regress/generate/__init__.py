"""Small random models. They follow the ONNX standard and real exporters, and know of no case or defect."""

from tidl_regress.generate.builder import Generated
from tidl_regress.generate.families import FAMILIES, choose_operators, draw, draw_from
from tidl_regress.generate.operators import RECIPES

__all__ = ["FAMILIES", "RECIPES", "Generated", "choose_operators", "draw", "draw_from"]
