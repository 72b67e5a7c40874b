import math

from tidl_regress.graphs import input_shape
from tidl_regress.graphs.extents import operand
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.rewrites.fences import as_reshape
from tidl_regress.toys.patterns import spelt_out

TWIN = {"second": "y"}
PARAMETERS = {"second": ["active", "y"]}


def toy(second="active"):
    body = f"active = Relu(x) image = Squeeze<axes=[0]>(active) y = Tanh(image) z = Sigmoid({second})"
    return spelt_out(body, "y, z")


def trigger(node, config):
    shape = input_shape(node)
    axes = [axis % len(shape) for axis in operand(node, "axes", 1) if shape]
    last = max(axes or [at for at, size in enumerate(shape) if size == 1], default=None)
    return last is not None and math.prod(shape[:last]) == 1 and has_other_readers(node)


rewrite = as_reshape
