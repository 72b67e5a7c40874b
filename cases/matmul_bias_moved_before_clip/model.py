import math

from tidl_regress.graphs import comes_from, constant_layout, input_shape, only_reader, output_shape, weights
from tidl_regress.graphs.affine import source
from tidl_regress.graphs.neighbours import has_other_readers
from tidl_regress.graphs.precision import is_asymmetric
from tidl_regress.rewrites.fences import fence_inputs
from tidl_regress.toys.patterns import spelt_out

TWIN = {"clipped": False}
PARAMETERS = {"clipped": [True, False]}


def toy(clipped=True):
    between = "Clip(product, zero, half)" if clipped else "Tanh(product)"
    body = f"product = MatMul(x, w) bounded = {between} y = Add(bounded, b)"
    return spelt_out(body, w=weights(8, 8), b=weights(8) / 10)


def trigger(node, config):
    clip, row = source(node), output_shape(node)[-1:]
    has_bias = any(constant_layout(node, at) == "other" and input_shape(node, at) == row for at in (0, 1))
    if not (is_asymmetric(config) and has_bias and clip and clip.op_type == "Clip" and only_reader(clip)):
        return False
    return (
        comes_from(clip, "MatMul") and not has_other_readers(clip) and math.prod(output_shape(node)[:-3]) == 1
    )


rewrite = fence_inputs
